#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string_view>

namespace peakmark {

/// Something is wrong with a file's content. The message is a clause, such as "it ends too early".
class DamagedContent : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Gives each line of a file or pipe to `take`, without its newline, and holds no more than one.
/// Knows gzip and zstd by their first bytes. Throws DamagedContent, also for a last line without a
/// newline, and InputError if the file cannot be read.
void read_lines(const std::filesystem::path& path,
                const std::function<void(std::string_view)>& take);

}  // namespace peakmark

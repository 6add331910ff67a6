#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>

#include "model/json_writer.hpp"

namespace peakmark {

/// Something is wrong with a file's content. The message is a clause, such as "it ends too early".
class DamagedContent : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As write_atomically(), through gzip for a name that ends in .gz, and zstd for .zst.
void write_compressed(const std::filesystem::path& path,
                      const std::function<void(const TextSink&)>& produce);

/// Gives each line of a file or pipe to `take`, without its newline, and holds no more than one.
/// Knows gzip and zstd by their first bytes. Throws DamagedContent, also for a last line without a
/// newline, and InputError if the file cannot be read.
void read_lines(const std::filesystem::path& path, const TextSink& take);

}  // namespace peakmark

#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/stacks.hpp"

namespace peakmark {

enum class Quoting {
  nothing,
  saved_lines,  ///< Only what the results hold themselves: the text of the user's Python lines.
  files,
};

/// The source files that a run's frames name, as far as this machine has them unchanged.
class Sources {
 public:
  /// A file that was written after this time may have other lines now, so it is not read. With no
  /// time, none is.
  Sources(Quoting quoting, const std::string& started_at);

  /// Empty if it is not known.
  [[nodiscard]] std::optional<std::string> line(const std::string& file, int number);
  [[nodiscard]] std::optional<std::string> line_of(const Frame& frame);
  [[nodiscard]] Quoting quoting() const { return quoting_; }
  /// Whether that is why a file's lines are not known.
  [[nodiscard]] bool has_changed(const std::string& file) { return open(file).has_changed; }

 private:
  struct File {
    std::vector<std::string> lines;
    bool has_changed = false;
  };

  const File& open(const std::string& path);

  Quoting quoting_;
  std::optional<std::time_t> started_at_;
  std::map<std::string, File> files_;
};

}  // namespace peakmark

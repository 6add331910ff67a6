#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "suite/benchmark.hpp"

namespace peakmark::forecast {

/// The parameter that says how many of the input's rows a run gets.
inline constexpr const char* kRows = "rows";

/// A text file whose first rows stand in for it. A row is a line, but in a CSV or TSV file it goes
/// on past a newline in a quoted field. The file is only read. Each function throws InputError.
class InputRows {
 public:
  explicit InputRows(std::filesystem::path file);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  /// With the header, and with a last row that has no newline.
  [[nodiscard]] std::int64_t count() const { return count_; }
  /// The rows of a large file are counted in samples of it.
  [[nodiscard]] bool is_count_estimated() const { return is_count_estimated_; }

  /// That the file has room for a ladder of sizes far below its own.
  void check_enough_to_pick() const;
  /// That the case's command names the file, and asks for rows that it has.
  void check(const Case& spec) const;

  /// Points the case's command at a file of the same name in `scratch`. Returns what writes that
  /// file, for each pass, since a job may change it. The writing stops short at the deadline.
  [[nodiscard]] std::function<void()> substitute(Case& spec, const std::filesystem::path& scratch,
                                                 std::optional<std::int64_t> deadline_ns) const;

 private:
  std::filesystem::path file_;
  std::int64_t count_ = 0;
  bool is_count_estimated_ = false;
};

}  // namespace peakmark::forecast

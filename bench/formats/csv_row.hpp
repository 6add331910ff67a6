#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace peakmark {

/// A line of RFC 4180 CSV in UTF-8.
class CsvRow {
 public:
  /// A text that a spreadsheet would take for a formula gets an apostrophe before it.
  CsvRow& text(std::string_view content);
  /// An empty cell if there is none.
  CsvRow& number(std::optional<double> value);

  [[nodiscard]] std::string line() const { return cells_.substr(1) + "\r\n"; }

 private:
  std::string cells_;  ///< Each has a comma before it.
};

}  // namespace peakmark

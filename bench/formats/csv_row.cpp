#include "formats/csv_row.hpp"

#include <fmt/format.h>

#include "model/utf8.hpp"

namespace peakmark {
namespace {

bool starts_a_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  // Some spreadsheets read the full-width signs as the plain ones.
  for (const char* sign : {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"}) {
    if (text.starts_with(sign)) return true;
  }
  return false;
}

}  // namespace

CsvRow& CsvRow::text(std::string_view content) {
  const std::string plain = printable(content);
  std::string cell;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    // Where the locale parts cells at semicolons, what follows one starts a cell, quotes or not.
    const bool starts_cell = i == 0 || plain[i - 1] == ';';
    if (starts_cell && starts_a_formula(std::string_view(plain).substr(i))) cell += '\'';
    cell.append(plain[i] == '"' ? 2 : 1, plain[i]);
  }
  cells_ += cell.find_first_of(",;\"") == std::string::npos ? "," + cell : ",\"" + cell + "\"";
  return *this;
}

CsvRow& CsvRow::number(std::optional<double> value) {
  cells_ += value ? fmt::format(",{}", *value) : ",";
  return *this;
}

}  // namespace peakmark

#include "present/terminal/table.hpp"

#include <algorithm>

namespace peakmark {
namespace {

std::size_t width_of(const std::string& text) { return display_width(printable(text)); }

void print_row(const Terminal& out, const Table& table, const std::vector<std::size_t>& widths,
               const std::vector<Cell>& row) {
  // Spaces wait for the next text, so that no line ends in them.
  std::size_t spaces = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (widths[i] == 0) continue;
    const Column& column = table.columns[i];
    const std::size_t padding = widths[i] - width_of(row[i].text);
    spaces += (column.is_suffix ? 1 : 2) + (column.align == Align::right ? padding : 0);
    if (!row[i].text.empty()) {
      out.write(std::string(spaces, ' '));
      out.write(row[i].text, row[i].style);
      spaces = 0;
    }
    if (column.align == Align::left) spaces += padding;
  }
  out.line();
}

}  // namespace

void print_table(const Terminal& out, const Table& table) {
  std::vector<std::size_t> widths(table.columns.size());
  std::vector<Cell> header;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    for (const auto& row : table.rows) widths[i] = std::max(widths[i], width_of(row[i].text));
    if (widths[i] != 0) widths[i] = std::max(widths[i], width_of(table.columns[i].title));
    header.push_back({table.columns[i].title, Style::dim});
  }
  if (std::ranges::any_of(header, [](const Cell& cell) { return !cell.text.empty(); })) {
    print_row(out, table, widths, header);
  }
  for (const auto& row : table.rows) print_row(out, table, widths, row);
}

}  // namespace peakmark

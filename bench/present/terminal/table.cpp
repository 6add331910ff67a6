#include "present/terminal/table.hpp"

#include <algorithm>

namespace peakmark {
namespace {

void print_row(const Terminal& out, const Table& table, const std::vector<std::size_t>& widths,
               const std::vector<Cell>& row) {
  // Spaces wait for the next text, so that no line ends in them.
  std::size_t written = 0;
  std::size_t column_end = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (widths[i] == 0) continue;
    const Column& column = table.columns[i];
    const std::size_t gap = column.is_suffix ? 1 : 2;
    const std::size_t width = display_width(row[i].text);
    column_end += gap + widths[i];
    if (row[i].text.empty()) continue;
    const std::size_t start =
        std::max(column_end - (column.align == Align::right ? width : widths[i]), written + gap);
    out.write(std::string(start - written, ' '));
    out.write(row[i].text, row[i].style);
    written = start + width;
  }
  out.line();
}

}  // namespace

void print_table(const Terminal& out, Table table) {
  std::vector<std::size_t> widths(table.columns.size());
  std::vector<Cell> header;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    for (std::vector<Cell>& row : table.rows) {
      row[i].text = shortened(row[i].text, table.columns[i].max_width);
      const bool overflows = table.columns[i].may_overflow && row[i + 1].text.empty();
      widths[i] =
          std::max(widths[i], std::min(display_width(row[i].text), overflows ? 1 : SIZE_MAX));
    }
    header.push_back({widths[i] == 0 ? "" : printable(table.columns[i].title), Style::dim});
    widths[i] = std::max(widths[i], display_width(header[i].text));
  }
  if (std::ranges::any_of(header, [](const Cell& cell) { return !cell.text.empty(); })) {
    print_row(out, table, widths, header);
  }
  for (const auto& row : table.rows) print_row(out, table, widths, row);
}

void print_apart(const Terminal& out, const Table& table) {
  if (table.rows.empty()) return;
  out.line();
  print_table(out, table);
}

}  // namespace peakmark

#pragma once

#include <string>
#include <vector>

#include "present/terminal/terminal.hpp"

namespace peakmark {

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  /// Joined to the previous column by one space, as a spread is to its figure.
  bool is_suffix = false;
};

struct Cell {
  std::string text;
  Style style = Style::plain;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  ///< Each has a cell for each column.
};

/// Leaves out a column whose cells are all empty, and the header if no column has a title.
void print_table(const Terminal& out, const Table& table);

}  // namespace peakmark

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A table is built once, and then printed, or written as Markdown or into a page.

namespace peakmark {

enum class Style { plain, bold, dim, warning, fault };
constexpr auto names_of(Style) { return std::array{"plain", "bold", "dim", "warning", "fault"}; }

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  /// Joined to the previous column by one space, as a spread is to its figure.
  bool is_suffix = false;
  std::size_t max_width = SIZE_MAX;  ///< On a terminal.
  bool is_prose = false;             ///< On the left, but with none of the user's text.
  /// On a terminal, a cell may reach into the next column, if its row has nothing there.
  bool may_overflow = false;
};

struct Cell {
  std::string text;
  Style style = Style::plain;
  std::optional<double> value;  ///< What a page sorts by.
  std::string note;             ///< A page has it in small print.
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  ///< Each has a cell for each column.
};

}  // namespace peakmark

#pragma once

#include "present/terminal/terminal.hpp"

namespace peakmark {

/// Leaves out a column whose cells are all empty, and the header if no column has a title.
void print_table(const Terminal& out, Table table);
/// After an empty line, unless it has no rows.
void print_apart(const Terminal& out, const Table& table);

}  // namespace peakmark

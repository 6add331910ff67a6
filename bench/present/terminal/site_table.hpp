#pragma once

#include <vector>

#include "present/terminal/terminal.hpp"
#include "present/wording/site_wording.hpp"

namespace peakmark {

/// A row for each, with as many callers as the terminal has room for.
void print_blamed_lines(const Terminal& out, const std::vector<BlamedLine>& lines);

}  // namespace peakmark

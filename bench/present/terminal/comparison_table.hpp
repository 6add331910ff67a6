#pragma once

#include "analysis/compare.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// The verdict, then each finding with its metrics and sites, then the unchanged cases, the
/// warnings and what to do next.
void print_comparison(const Terminal& out, const Comparison& comparison);

/// Each that did not hold, and how many did, after an empty line. Nothing if there are none.
void print_assertions(const Terminal& out, const std::vector<AssertionCheck>& checks);

/// Prints how the saved assertions fared, and gives the exit code that they call for.
[[nodiscard]] int report_assertions(const Results& results);

}  // namespace peakmark

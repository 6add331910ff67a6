#pragma once

#include <cstddef>

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// The `top` lines that allocate most in a case's timed loop, or for 0 all. Nothing if it has none.
void print_loop_sites(const Terminal& out, const CaseResult& result, std::size_t top);

}  // namespace peakmark

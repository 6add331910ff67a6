#pragma once

#include <string>

#include "history/bisect.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// A line for each step. `log` must outlive it.
[[nodiscard]] BisectProgress print_progress(const Terminal& log);

/// The suspects, and their comparison with the last good commit.
void print_finding(const Terminal& out, const BisectResult& result);

/// For a bisection that has no suspect.
[[nodiscard]] std::string explain_ends(const BisectResult& result);

}  // namespace peakmark

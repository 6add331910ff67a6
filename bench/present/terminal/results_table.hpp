#pragma once

#include <optional>
#include <string>

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// A table for each sweep, then each fault with the end of its output, then the warnings.
/// With a phase, the tables hold that phase's figures.
void print_results(const Terminal& out, const Results& results,
                   const std::optional<std::string>& phase);

/// In the order in which they first appear.
[[nodiscard]] std::vector<std::string> phase_names(const Results& results);

}  // namespace peakmark

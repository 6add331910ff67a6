#pragma once

#include <vector>

#include "suite/benchmark.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// Keeps the cases that --case asks for, and gives each the flags' tolerances and assertions and
/// the arguments that measure it again. Throws InputError for an assertion that does not fit a
/// case.
void apply_expectations(const Request& request, std::vector<Case>& cases);

}  // namespace peakmark

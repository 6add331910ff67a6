#pragma once

#include <set>
#include <string>
#include <vector>

#include "suite/benchmark.hpp"

// A rule whose `for` or `unless` words choose no case is a typo, which would silently disable it.

namespace peakmark {

/// Throws InputError for a selector that matches none of the cases that its rule was given to.
/// `replaced` holds the words of a suite's cases that -p and --allocator have set aside.
void check_selectors(const std::vector<Case>& cases, const Expectations& flags,
                     const std::set<std::string>& replaced);

}  // namespace peakmark

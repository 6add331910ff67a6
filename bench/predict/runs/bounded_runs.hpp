#pragma once

#include "predict/targets.hpp"

namespace peakmark::forecast {

/// The runs as a prediction saves them, and is made from: within 10 MiB, with room for the answer.
/// Runs that take more keep only the stacks that would hold most at a larger size. The others are
/// folded into one site and one holder, so that totals still add up.
[[nodiscard]] Results bounded_runs(const Results& runs, const Targets& targets);

}  // namespace peakmark::forecast

#pragma once

#include <optional>
#include <vector>

#include "predict/decision.hpp"
#include "predict/targets.hpp"

namespace peakmark::forecast {

/// One prediction for each case, setting and target. Throws InputError if the runs lack the
/// targets' parameters, or have too few sizes.
[[nodiscard]] std::vector<Prediction> predict(const std::vector<CaseResult>& runs,
                                              const Targets& targets,
                                              const std::optional<Budget>& budget);

}  // namespace peakmark::forecast

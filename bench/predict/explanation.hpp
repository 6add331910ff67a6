#pragma once

#include "predict/estimator.hpp"
#include "predict/prediction.hpp"

namespace peakmark::forecast {

/// A metric at the target, with its formula, its curve and the sites that own it.
[[nodiscard]] MetricPrediction explain(const Estimator& estimator, const Question& question);

/// The last size from `holds_at` towards `fails_at` for which `holds` is true. It is whole if
/// both ends are.
[[nodiscard]] double last_size_where(double holds_at, double fails_at,
                                     const std::function<bool(double)>& holds);

}  // namespace peakmark::forecast

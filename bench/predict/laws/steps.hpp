#pragma once

#include <optional>

#include "predict/laws/interval.hpp"
#include "predict/laws/term.hpp"

namespace peakmark::forecast {

/// A staircase whose every level is a multiple of the last, as a growing vector or hash table has.
struct Steps {
  Term term;  ///< What the levels keep up with.
  double offset_bytes = 0;
  double ratio = 2;
  /// By what share the ratio varies. Empty if the levels are too irregular to be continued.
  std::optional<double> drift;
  double first_level = 0;
  double last_level = 0;
  /// Bounds on bytes for each unit of the term, anywhere on a step.
  double least_rate = 0;
  double most_rate = 0;

  [[nodiscard]] Interval at(const Point& point) const;
};

/// Empty unless the observations show both a flat stretch and jumps.
[[nodiscard]] std::optional<Steps> find_steps(const Observations& observations);

}  // namespace peakmark::forecast

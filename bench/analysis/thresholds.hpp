#pragma once

#include <string_view>
#include <vector>

#include "model/results.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {

/// What holds for one figure of one case, once every tolerance has had its say.
struct Thresholds {
  double relative_floor = 0;
  double absolute_floor = 0;
  double significance = 0.01;
  bool is_gated = false;
  bool is_required = false;
  bool is_for_any_machine = false;

  /// The largest difference from `base` that is no change.
  [[nodiscard]] double floor_at(double base) const;
};

/// The tolerances that were saved with a case, then `overrides`; only those that are for it.
/// Throws InputError if a saved one cannot be read.
[[nodiscard]] std::vector<Tolerance> tolerances_for(const CaseResult& result,
                                                    const std::vector<Tolerance>& overrides);

/// The defaults, changed by each of a case's tolerances in turn. A phase takes the floors of the
/// whole process unless it has its own, but is in the gate only if it is named. `floor`
/// takes the place of the metric's default.
[[nodiscard]] Thresholds thresholds_for(const MetricKey& key,
                                        const std::vector<Tolerance>& tolerances,
                                        std::optional<Floor> floor = std::nullopt);

}  // namespace peakmark

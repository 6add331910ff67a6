#pragma once

#include <vector>

#include "predict/laws/curve.hpp"

namespace peakmark::forecast {

struct CurveChoice {
  Curve best;  ///< The simplest that no longer one beats by more than chance would.
  std::vector<Curve> alternatives;  ///< Others that the observations do not rule out.
};

/// Needs two observations or more.
[[nodiscard]] CurveChoice choose_curve(const Observations& observations);

/// Whether `longer` fits so much better than `shorter` that luck would do it with this chance.
[[nodiscard]] bool beats(const Curve& longer, const Curve& shorter, double chance);

}  // namespace peakmark::forecast

#pragma once

#include "predict/laws/curve.hpp"
#include "predict/laws/interval.hpp"

namespace peakmark::forecast {

/// How some noisy bytes move with the parameters: along a straight line, unless they plainly bend.
/// Unlike a Law it may fall, and it never gives up.
class Trend {
 public:
  Trend() = default;
  /// Needs two observations or more.
  explicit Trend(const Observations& observations);

  [[nodiscard]] const Curve& curve() const { return curve_; }
  /// From the largest run to the point, with the doubt that the runs' scatter leaves.
  [[nodiscard]] Interval change_to(const Point& point) const;

 private:
  Curve curve_;
  /// If the largest runs took a new slope, the one before it may yet come back.
  Curve earlier_;
  Point top_{};
};

}  // namespace peakmark::forecast

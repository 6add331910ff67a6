#include "predict/laws/law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

/// Between two observations, nothing is known but their bytes.
Interval interpolate(const Observations& head, const Point& point) {
  const auto after = std::ranges::lower_bound(head, point, {}, &Observation::at);
  Interval interval = Interval::exactly(after->bytes);
  if (after->at == point) return interval;
  if (after == head.begin()) return {after->bytes, 0, after->bytes};
  const Observation& before = *std::prev(after);
  const double share =
      (reach_beyond(before.at, point) - 1) / (reach_beyond(before.at, after->at) - 1);
  interval.estimate = std::lerp(before.bytes, after->bytes, std::min(share, 1.0));
  interval.include(before.bytes);
  return interval;
}

}  // namespace

Interval Law::at(const Point& point) const {
  switch (shape) {
    case Shape::none: return {most_bytes, 0, kUnbounded};
    case Shape::erratic: return {curve.at(point), 0, most_bytes * over};
    case Shape::steps: return steps.at(point);
    case Shape::curve: break;
  }
  Point on_head = point;
  for (std::size_t i = 0; i < kMaxDimensions; ++i) {
    if (is_irrelevant[i]) on_head[i] = 1;
  }
  if (!head.empty() && on_head < head.back().at) return interpolate(head, on_head);
  Interval interval = Interval::exactly(curve.at(point));
  for (const Curve& alternative : alternatives) interval.include(alternative.at(point));
  interval.low = std::min(interval.low * under, possible_cap.value_or(kUnbounded));
  interval.high *= over;
  return interval;
}

double Law::noise_bytes() const {
  if (shape == Shape::curve) return curve.is_exact() ? 0 : 3 * curve.misfit * most_bytes;
  return shape == Shape::steps ? 0.02 * most_bytes : most_bytes;
}

std::string Law::text(const ParameterNames& names, const Point& point) const {
  if (shape == Shape::none) return "no law";
  if (shape != Shape::steps) {
    return fmt::format("{}{}", shape == Shape::erratic ? "about " : "", curve.text(names, point));
  }
  return fmt::format("steps of x{:.3g} between {} and {} {}", steps.ratio,
                     number_text(steps.least_rate), number_text(steps.most_rate),
                     steps.term.text(names));
}

}  // namespace peakmark::forecast

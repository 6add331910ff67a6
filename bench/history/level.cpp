#include "history/level.hpp"

#include <algorithm>

namespace peakmark {
namespace {

constexpr std::size_t kRecentSteps = 30;
// How far below the level both nights must lie. tests/history/level_test.cpp tries them on noise.
constexpr double kFallInUsualSteps = 5;
constexpr double kFallInRanges = 2;

}  // namespace

Level::Level(const Thresholds& thresholds, const Point& first)
    : thresholds_(thresholds), falls_{{first, first}}, last_(first) {}

void Level::add(const Point& point) {
  const auto [lower, higher] =
      last_.median <= point.median ? std::pair(last_, point) : std::pair(point, last_);
  const double held = falls_.back().held.median;
  const double fall = held - higher.median;
  if (!point.is_after_loss && fall > thresholds_.floor_at(held) &&
      fall > kFallInRanges * std::max(lower.range, higher.range) &&
      fall > kFallInUsualSteps * usual_step(+1)) {
    // The higher of the two, since the lower may have been lucky.
    falls_.push_back({higher, lower, fall});
  }
  steps_.push_back(point.median - last_.median);
  last_ = point;
  take_back_lucky_falls();
}

/// A young series has not shown its noise yet. Only noise goes both ways night after night, so
/// neither a regression nor a leak can do this.
void Level::take_back_lucky_falls() {
  while (falls_.size() > 1) {
    const Fall& fall = falls_.back();
    const double step = fall.size / kFallInUsualSteps;
    if (step > thresholds_.floor_at(fall.held.median)) return;
    if (step > usual_step(+1) || step > usual_step(-1)) return;
    falls_.pop_back();
  }
}

bool Level::is_exceeded_by(double value) const {
  const double held = falls_.back().held.median;
  return value - held > thresholds_.floor_at(held);
}

double Level::usual_step(int sign) const {
  if (steps_.empty()) return 0;
  const auto count = static_cast<std::ptrdiff_t>(std::min(steps_.size(), kRecentSteps));
  std::vector<double> recent(steps_.end() - count, steps_.end());
  for (double& step : recent) step *= sign;
  const auto quartile = recent.begin() + (count - 1) * 3 / 4;
  std::ranges::nth_element(recent, quartile);
  return *quartile;
}

}  // namespace peakmark

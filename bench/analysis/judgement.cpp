#include "analysis/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/rank_test.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

using Values = std::vector<double>;

/// Normal noise opens such a gap between three runs and three less than once in a thousand times.
constexpr double kGapInRanges = 3;
constexpr double kGapInRangesOfFewRuns = 10;
constexpr std::size_t kRepeatsThatShowNoise = 3;

double range_of(const Values& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return high - low;
}

double squared_deviations(const Values& values) {
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// Whether the two sides lie so far apart, for their noise, that no statistics are needed.
bool stands_clear(const Values& higher, const Values& lower, double floor, bool is_exact) {
  const double noise = std::max(range_of(higher), range_of(lower));
  const double gap = std::ranges::min(higher) - std::ranges::max(lower);
  const bool is_quiet = noise <= floor;
  if (std::min(higher.size(), lower.size()) >= kRepeatsThatShowNoise) {
    return gap >= kGapInRanges * noise || (is_quiet && gap > floor);
  }
  // So few runs can agree by luck, which is only believed of a figure that is quiet anyway.
  return is_quiet && gap >= kGapInRangesOfFewRuns * noise &&
         (is_exact || higher.size() + lower.size() > kRepeatsThatShowNoise);
}

int repeats_to_settle(const Values& a, const Values& b, double difference, double significance) {
  const double squares = squared_deviations(a) + squared_deviations(b);
  if (squares == 0) return kRepeatsThatShowNoise;
  const double deviation = std::sqrt(squares / static_cast<double>(a.size() + b.size() - 2));
  return std::max(repeats_to_find(difference / deviation, significance),
                  static_cast<int>(std::min(a.size(), b.size())) + 1);
}

}  // namespace

int exit_code_for(Gate gate) { return std::array{0, 3, 1}.at(static_cast<std::size_t>(gate)); }

Judgement judge(std::string_view metric_name, const Values& base, const Values& candidate,
                const Thresholds& thresholds) {
  const double change = *median(candidate) - *median(base);
  const double floor = thresholds.floor_at(*median(base));
  if (std::abs(change) <= floor) return {Verdict::unchanged};

  const Values& higher = change > 0 ? candidate : base;
  const Values& lower = change > 0 ? base : candidate;
  if (stands_clear(higher, lower, floor, is_counted_exactly(metric_name)) ||
      chance_of_outranking(higher, lower) <= thresholds.significance) {
    return {change > 0 ? Verdict::regressed : Verdict::improved};
  }
  return {Verdict::inconclusive,
          repeats_to_settle(base, candidate, std::abs(change), thresholds.significance)};
}

}  // namespace peakmark

#include "model/idle_passes.hpp"

#include <algorithm>
#include <span>

#include "model/summary.hpp"

namespace peakmark {
namespace {

constexpr double kKiB = 1024;

struct Fall {
  double factor;
  double amount;
};

constexpr Fall kCollapse{2, 4096 * kKiB};
constexpr Fall kLessWork{2, 0.05};

/// It is only idling if there is more evidence. Python's mappings vary by an arena of 1 MiB.
Fall slight_fall(std::string_view name) {
  const bool is_coarse = name == metric::kPeakMapped || name == metric::kPeakRss;
  return {1.1, is_coarse ? kCollapse.amount : 256 * kKiB};
}

bool has_fallen(const Metrics& first, const Metrics& later, const char* name, Fall fall) {
  const std::optional<double> from = value_of(first, name);
  const std::optional<double> to = value_of(later, name);
  return from && to && *from >= *to * fall.factor && *from - *to >= fall.amount;
}

}  // namespace

bool repeats_idled(const CaseResult& result) {
  // A scenario makes its own input afresh.
  if (result.kind == CaseKind::scenario || result.outcome.status != Status::ok ||
      result.samples.size() < 2) {
    return false;
  }
  const auto all_fell = [&](const char* name, Fall fall) {
    return std::ranges::all_of(std::span(result.samples).subspan(1), [&](const Sample& later) {
      return has_fallen(result.samples[0].metrics, later.metrics, name, fall);
    });
  };
  const bool did_less = all_fell(metric::kCpu, kLessWork);
  const auto idled_in = [&](const char* name) {
    return all_fell(name, did_less ? slight_fall(name) : kCollapse);
  };
  return std::ranges::any_of(kMemories, idled_in, peak_metric) || idled_in(metric::kPeakRss);
}

bool first_repeat_stands_out(const CaseResult& result) {
  constexpr double kGapInRanges = 20;
  if (result.kind == CaseKind::scenario || result.samples.size() < 3) return false;
  return std::ranges::any_of(kMemories, [&](Memory memory) {
    const std::vector<double> peaks = values_of(result, peak_metric(memory));
    if (peaks.empty()) return false;
    const auto [low, high] = std::ranges::minmax(std::span(peaks).subspan(1));
    const Fall fall = slight_fall(peak_metric(memory));
    return peaks[0] >= high * fall.factor &&
           peaks[0] - high >= std::max(fall.amount, kGapInRanges * (high - low));
  });
}

bool second_pass_idled(const Metrics& probed, const Metrics& unprobed) {
  return has_fallen(probed, unprobed, metric::kPeakRss, kCollapse);
}

void note_idle_passes(CaseResult& result) {
  result.has_idle_passes = true;
  result.warnings.emplace_back(kIdlePassesWarning);
}

}  // namespace peakmark

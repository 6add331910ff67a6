#include "model/idle_passes.hpp"

#include <algorithm>
#include <span>

namespace peakmark {
namespace {

constexpr double kKiB = 1024;

struct Fall {
  double factor;
  double amount;
};

constexpr Fall kCollapse{2, 4096 * kKiB};
/// A smaller fall of memory is only idling if most of the work went with it.
constexpr Fall kSlightFall{1.1, 256 * kKiB};
constexpr Fall kLessWork{2, 0.05};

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
  const auto idled_in = [&](Memory memory) {
    return all_fell(peak_metric(memory), did_less ? kSlightFall : kCollapse);
  };
  const Fall rss_fall{did_less ? kSlightFall.factor : kCollapse.factor, kCollapse.amount};
  return std::ranges::any_of(kMemories, idled_in) || all_fell(metric::kPeakRss, rss_fall);
}

bool second_pass_idled(const Metrics& probed, const Metrics& unprobed) {
  return has_fallen(probed, unprobed, metric::kPeakRss, kCollapse);
}

void note_idle_passes(CaseResult& result) {
  result.has_idle_passes = true;
  result.warnings.emplace_back(kIdlePassesWarning);
}

}  // namespace peakmark

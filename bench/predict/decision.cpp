#include "predict/decision.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/summary.hpp"
#include "predict/explanation.hpp"

namespace peakmark::forecast {
namespace {

constexpr double kSchedulerHeadroom = 1.1;
/// What an allocator adds to each block, which no RSS has shown: a header, and with its rounding.
constexpr double kHeaderBytes = 8;
constexpr double kMostOverheadBytes = 32;
/// What still fits at this multiple of the target is taken not to grow.
constexpr double kAnySizeReach = 1 << 20;

/// The most that a run no larger than the target was measured to need.
double measured_need(const Estimators& estimators, std::string_view memory, const Point& target) {
  double most = 0;
  for (std::size_t i = 0; i < kPredictedPeaks.size(); ++i) {
    const std::string_view name = kPredictedPeaks.at(i).first;
    if (memory != name && (memory != "host" || name == "device")) continue;
    for (const auto& [at, bytes] : estimators.all().at(i)->measured) {
      if (reach_beyond(target, at) == 1) most = std::max(most, bytes);
    }
  }
  return most;
}

std::optional<Interval> host_of_one_process(const Estimators& estimators, const Point& point) {
  const Estimator& rss = estimators.rss;
  if (estimators.heap.measured.empty()) return rss.at(point);
  std::optional<Interval> host = estimators.heap.at(point);
  const std::optional<Interval> mappings = estimators.mapped.at(point);
  if (!host || !mappings) return std::nullopt;
  // The two need not peak together.
  const double low = std::max(host->low, mappings->low);
  *host += *mappings;
  host->low = low;
  if (const std::optional<Interval> resident = rss.at(point)) {
    host->raise_to(*resident);
    return host;
  }
  const bool is_lawless = rss.model != nullptr;
  if (is_lawless) return std::nullopt;
  // Code and stacks are resident too, and the smallest run shows them best.
  if (!rss.measured.empty()) host->high += rss.measured.front().bytes;
  const double blocks = estimators.heap.peak->blocks_at(point);
  return *host += Interval{blocks * kHeaderBytes, 0, blocks * kMostOverheadBytes};
}

void find_largest_fit(const Estimators& estimators, const Question& question, Decision& decision) {
  const auto fits = [&](double size) {
    Point point = question.target;
    point[question.axis] = size;
    const std::optional<Interval> needed = estimators.needed(decision.memory, point);
    return needed && needed->high <= static_cast<double>(decision.budget_bytes);
  };
  const double target = question.target[question.axis];
  double size = fits(target) ? target : sizes_of(question.series, question.axis).front();
  if (!fits(size)) return;
  for (; fits(2 * size); size *= 2) {
    decision.fits_at_any_size =
        size >= kAnySizeReach * std::max(target, question.series.top[question.axis]);
    if (decision.fits_at_any_size) return;
  }
  decision.largest_fitting_size = last_size_where(size, 2 * size, fits);
}

std::string next_step(Decision& decision, const Question& question) {
  const Series& series = question.series;
  const std::string& axis = series.parameters[question.axis];
  const auto lacks_lifetimes = [](const Series::Run& run) {
    return std::ranges::none_of(run.result->profile.processes, [](const Process& process) {
      return std::ranges::any_of(process.sites,
                                 [](const Site& site) { return site.lifetime.has_value(); });
    });
  };
  if (decision.needed_bytes && std::ranges::any_of(series.runs, lacks_lifetimes) &&
      !values_of(*series.runs[0].result, metric::kPeakHeap).empty()) {
    return "Measure again with `peakmark predict` or `peakmark run --stacks`, which record each "
           "site's lifetime.";
  }
  const double top = question.series.top[question.axis];
  const double target = question.target[question.axis];
  double size = 4 * top;
  if (const std::optional<Interval>& interval = decision.needed_bytes) {
    // The doubt shrinks with the distance that is left, until the budget is outside it.
    const auto budget = static_cast<double>(decision.budget_bytes);
    const double end = budget >= interval->estimate ? interval->high : interval->low;
    const double share =
        end == interval->estimate ? 0 : (budget - interval->estimate) / (end - interval->estimate);
    size = std::max(2 * top, target / std::pow(target / top, share / 2));
  }
  if (size >= 0.9 * target) {
    decision.next_size = target;
    return fmt::format("Only the job itself can tell: run {}={:.15g}.", axis, target);
  }
  const auto is_whole = [](double one) { return one == std::floor(one); };
  if (size >= 100 || std::ranges::all_of(sizes_of(series, question.axis), is_whole)) {
    decision.next_size = std::round(size);
    return fmt::format("Add a run at {}={:.15g}.", axis, std::round(size));
  }
  decision.next_size = size;
  return fmt::format("Add a run at {}={:.3g}.", axis, size);
}

}  // namespace

Estimators::Estimators(const Question& question)
    : heap(estimate_peak(question, Memory::heap)),
      mapped(estimate_peak(question, Memory::mapped)),
      device(estimate_peak(question, Memory::device)),
      rss(estimate_rss(question, heap, mapped)),
      tree(question.series) {}

std::optional<Interval> Estimators::needed(std::string_view memory, const Point& point) const {
  for (std::size_t i = 0; i < kPredictedPeaks.size(); ++i) {
    if (memory == kPredictedPeaks.at(i).first) return all().at(i)->at(point);
  }
  const std::optional<Interval> largest = host_of_one_process(*this, point);
  return largest ? tree.whole_job(*largest, point) : std::nullopt;
}

Decision decide(const Budget& budget, const Estimators& estimators, const Question& question) {
  Decision decision{.budget_bytes = budget.bytes,
                    .memory = budget.memory,
                    .needed_bytes = estimators.needed(budget.memory, question.target)};
  const auto limit = static_cast<double>(budget.bytes);
  const std::optional<Interval>& interval = decision.needed_bytes;
  if (interval ? interval->low > limit
               : measured_need(estimators, budget.memory, question.target) > limit) {
    decision.verdict = Fit::exceeds;
  } else if (interval && interval->high <= limit) {
    decision.verdict = Fit::fits;
  } else {
    decision.next_step = next_step(decision, question);
  }
  find_largest_fit(estimators, question, decision);
  return decision;
}

std::string scheduler_memory(const Interval& host) {
  const double mebibytes = std::ceil(host.high * kSchedulerHeadroom / 0x1p20);
  if (mebibytes < 10 * 1024) return fmt::format("{:.0f}M", mebibytes);
  return fmt::format("{:.0f}G", std::ceil(mebibytes / 1024));
}

Fit overall_fit(const std::vector<Prediction>& predictions) {
  std::map<std::pair<std::string, Parameters>, std::set<Fit>> by_case;
  Fit overall = Fit::fits;
  for (const Prediction& one : predictions) {
    if (one.decision) by_case[{one.name, one.at}].insert(one.decision->verdict);
    if (!one.decision && !one.host_bytes) overall = Fit::unknown;
  }
  for (const auto& [which, verdicts] : by_case) {
    if (verdicts == std::set{Fit::exceeds}) return Fit::exceeds;
    if (!verdicts.contains(Fit::fits)) overall = Fit::unknown;
  }
  return overall;
}

void mark_fastest(std::vector<Prediction>& predictions) {
  std::map<std::pair<std::string, Parameters>, std::vector<Prediction*>> by_case;
  for (Prediction& one : predictions) by_case[{one.name, one.at}].push_back(&one);
  for (const auto& [which, settings] : by_case) {
    Prediction* fastest = nullptr;
    for (Prediction* one : settings) {
      if (!one->decision || one->decision->verdict != Fit::fits || !one->wall_seconds) continue;
      if (fastest == nullptr || one->wall_seconds < fastest->wall_seconds) fastest = one;
    }
    if (fastest != nullptr && settings.size() > 1) fastest->decision->is_fastest = true;
  }
}

}  // namespace peakmark::forecast

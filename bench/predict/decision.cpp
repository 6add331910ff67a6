#include "predict/decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/summary.hpp"
#include "predict/explanation.hpp"
#include "predict/resident/growing_lines.hpp"

namespace peakmark::forecast {
namespace {

constexpr double kSchedulerHeadroom = 1.02;
/// The footprint leaves out the program's code, which it cannot run without.
constexpr double kCodeBytes = 16 << 20;
/// What still fits at this multiple of the target is taken not to grow.
constexpr double kAnySizeReach = 1 << 20;

/// The most that a run no larger than the target was measured to need.
double measured_need(const Estimator& estimator, const Point& target) {
  double most = 0;
  for (const auto& [at, bytes] : estimator.measured) {
    if (reach_beyond(target, at) == 1) most = std::max(most, bytes);
  }
  return most;
}

/// Of one parameter, with the others at their targets. Empty if none fits; kUnbounded if all do.
std::optional<double> largest_fit(const Estimator& estimator, const Question& question,
                                  std::size_t dimension, double budget_bytes) {
  const auto fits = [&](double size) {
    Point point = question.target;
    point[dimension] = size;
    const std::optional<Interval> needed = estimator.at(point);
    return needed && needed->high <= budget_bytes;
  };
  const double target = question.target[dimension];
  double size = fits(target) ? target : sizes_of(question.series, dimension).front();
  if (!fits(size)) return std::nullopt;
  for (; fits(2 * size); size *= 2) {
    if (size >= kAnySizeReach * std::max(target, question.series.top[dimension])) return kUnbounded;
  }
  return last_size_where(size, 2 * size, fits);
}

/// Workers are the processes that hold the largest of the lines that several hold. A further one
/// takes its part of each such line, and of what they all held in the largest run.
std::optional<int> most_workers(const Estimator& footprint, const Question& question,
                                const Interval& needed, double budget_bytes) {
  const GrowingLines growth(footprint.resident, question.sites);
  const std::vector<double> bytes = growth.bytes_at(question.target);
  const std::vector<double> bytes_at_top = growth.bytes_at(question.series.top);
  double each_bytes = 0;
  std::pair<double, int> largest;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const GrowingLines::Line& line = growth.lines()[i];
    if (line.processes == 1) continue;
    each_bytes += std::max(bytes[i] - bytes_at_top[i], 0.0) / line.processes;
    if (line.kind == Holding::line) largest = std::max(largest, {bytes[i], line.processes});
  }
  const auto [line_bytes, workers] = largest;
  if (line_bytes < needed.estimate / 20 || needed.estimate <= 0) return std::nullopt;
  for (const FootprintHolder& holder : question.series.runs.back().result->profile.holders) {
    if (holder.processes > 1) each_bytes += static_cast<double>(holder.bytes) / holder.processes;
  }
  each_bytes = std::max(each_bytes, 1.0) * needed.high / needed.estimate;
  return static_cast<int>(
      std::clamp(workers + std::floor((budget_bytes - needed.high) / each_bytes), 0.0, 1e9));
}

void find_largest_fits(const Estimator& estimator, const Question& question, Decision& decision) {
  const auto budget_bytes = static_cast<double>(decision.budget_bytes);
  const ParameterNames& names = question.series.parameters;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i != question.axis && sizes_of(question.series, i).size() == 1) continue;
    const std::optional<double> size = largest_fit(estimator, question, i, budget_bytes);
    if (i == question.axis) decision.fits_at_any_size = size == kUnbounded;
    if (!size || size == kUnbounded) continue;
    if (i == question.axis) {
      decision.largest_fitting_size = size;
    } else {
      decision.largest_of_others[names[i]] = *size;
    }
  }
  if (names.size() == 1 && decision.needed_bytes && estimator.name == metric::kPeakFootprint) {
    decision.most_workers = most_workers(estimator, question, *decision.needed_bytes, budget_bytes);
  }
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
    : footprint(estimate_resident(question, metric::kPeakFootprint)),
      heap(estimate_peak(question, Memory::heap)),
      mapped(estimate_peak(question, Memory::mapped)),
      device(estimate_peak(question, Memory::device)),
      rss(estimate_resident(question, metric::kPeakRss)) {}

const Estimator& Estimators::of(std::string_view memory) const {
  const auto* const found =
      std::ranges::find(kPredictedPeaks, memory, [](const auto& one) { return one.first; });
  return *all().at(static_cast<std::size_t>(found - kPredictedPeaks.begin()));
}

Decision decide(const Budget& budget, const Estimators& estimators, const Question& question) {
  const Estimator& estimator = estimators.of(budget.memory);
  Decision decision{.budget_bytes = budget.bytes,
                    .memory = budget.memory,
                    .needed_bytes = estimator.at(question.target)};
  const auto limit = static_cast<double>(budget.bytes);
  const std::optional<Interval>& interval = decision.needed_bytes;
  if (interval ? interval->low > limit : measured_need(estimator, question.target) > limit) {
    decision.verdict = Fit::exceeds;
  } else if (interval && interval->high <= limit) {
    decision.verdict = Fit::fits;
  } else {
    decision.next_step = next_step(decision, question);
  }
  find_largest_fits(estimator, question, decision);
  return decision;
}

std::string scheduler_memory(const Interval& host, const std::optional<Decision>& decision) {
  const double mebibytes = std::ceil((host.high * kSchedulerHeadroom + kCodeBytes) / 0x1p20);
  double asked = mebibytes < 10 * 1024 ? mebibytes : std::ceil(mebibytes / 1024) * 1024;
  if (decision && decision->memory == "host" && decision->verdict == Fit::fits) {
    asked = std::min(asked, std::ceil(static_cast<double>(decision->budget_bytes) / 0x1p20));
  }
  const bool is_in_gibibytes = asked >= 10 * 1024 && std::fmod(asked, 1024) == 0;
  return is_in_gibibytes ? fmt::format("{:.0f}G", asked / 1024) : fmt::format("{:.0f}M", asked);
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

#include "predict/estimator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"

namespace peakmark::forecast {
namespace {

/// Even an exact law leaves out such things as the length of an argument.
constexpr double kLeastDoubt = 0.005;
constexpr double kLeastRssDoubt = 0.03;
constexpr double kRssJitterBytes = 1 << 20;
/// For each octave, where there are too few runs to hold one out.
constexpr double kUncheckedMiss = 0.05;

/// The metric in each run, and the noise between the repeats of the larger ones.
Estimator start(const Series& series, const char* metric_name) {
  Estimator estimator{.name = metric_name};
  for (std::size_t i = 0; i < series.runs.size(); ++i) {
    const std::vector<double> values = values_of(*series.runs[i].result, metric_name);
    if (values.empty()) return {.name = metric_name, .unknown_reason = "It was not measured."};
    const double middle = std::max(*median(values), 0.0);
    estimator.measured.push_back({series.runs[i].at, middle});
    if (i < series.runs.size() / 2 || values.size() == 1) continue;
    const auto [least, most] = std::ranges::minmax(values);
    estimator.noise =
        std::max(estimator.noise.value_or(0), middle > 0 ? (most - least) / middle : 0);
  }
  return estimator;
}

/// By what share of the nearer end the bytes are outside the interval.
double miss_of(const Interval& interval, double bytes) {
  if (bytes > interval.high) return bytes / std::max(interval.high, 1.0) - 1;
  return bytes < interval.low ? interval.low / std::max(bytes, 1.0) - 1 : 0;
}

/// The places of the runs that the largest is predicted from: those an octave below it if there
/// are enough. Empty if there are too few in any case.
std::vector<std::size_t> runs_before_holdout(const Question& question) {
  const Series& series = question.series;
  const std::vector<double> sizes = sizes_of(series, question.axis);
  const bool is_grid = series.runs.size() >= 2 * sizes.size();
  if (sizes.size() < 4 && !is_grid) return {};
  const double limit = sizes.size() < 4 ? sizes.back() : std::max(sizes.back() / 2, sizes[2]);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i + 1 < series.runs.size(); ++i) {
    if (series.runs[i].at[question.axis] <= limit) kept.push_back(i);
  }
  return kept;
}

/// Makes `model` the estimator's, widened by the noise, by its miss of any run near the point, and
/// beyond the runs by the holdout's.
void adopt(const std::function<Interval(const Point&)>& model, double least_doubt,
           Estimator& estimator) {
  Observations misses = estimator.measured;
  for (Observation& run : misses) run.bytes = std::max(0.0, miss_of(model(run.at), run.bytes));
  const Point top = largest_point(misses);
  const double doubt = least_doubt + estimator.noise.value_or(0);
  const double holdout_miss = estimator.holdout_miss.value_or(kUncheckedMiss);
  const double lasting_miss = estimator.lasting_miss.value_or(holdout_miss);
  const bool is_nothing = most_bytes(estimator.measured) == 0;
  estimator.model = [=](const Point& point) {
    Point nearest = point;
    for (std::size_t i = 0; i < kMaxDimensions; ++i) nearest[i] = std::min(point[i], top[i]);
    double miss = 0;
    for (const auto& [at, share] : misses) {
      if (reach_beyond(at, nearest) * reach_beyond(nearest, at) <= 2) miss = std::max(miss, share);
    }
    const double octaves = std::log2(reach_beyond(top, point));
    const double beyond = std::max(std::pow(1 + holdout_miss, std::min(octaves, 1.0)),
                                   std::pow(1 + lasting_miss, octaves));
    return is_nothing ? Interval{} : model(point).widened((1 + doubt + miss) * beyond);
  };
}

void fit_peak(const Question& question, const std::vector<RunSites>& all, double least_doubt,
              Estimator& estimator) {
  Runs runs;
  for (const RunSites& run : all) runs.push_back(&run);
  const auto peak = std::make_shared<const PeakModel>(runs, question.sites, question.target);
  Runs earlier;
  for (const std::size_t i : runs_before_holdout(question)) earlier.push_back(runs[i]);
  const auto miss_from = [&names = question.sites, &last = all.back()](const Runs& some) {
    return std::max(0.0, miss_of(PeakModel(some, names, last.at).at(last.at), last.peak_bytes));
  };
  if (!earlier.empty()) estimator.holdout_miss = miss_from(earlier);
  if (estimator.holdout_miss > 0 && earlier.size() + 3 < runs.size()) {
    estimator.lasting_miss = miss_from({runs.begin(), runs.end() - 1});
  }
  estimator.peak = peak;
  estimator.formula = peak->formula(question.series.parameters, question.target);
  adopt([peak](const Point& point) { return peak->at(point); }, least_doubt, estimator);
}

}  // namespace

std::optional<Interval> Estimator::at(const Point& point) const {
  if (!model) return std::nullopt;
  const Interval interval = model(point);
  return std::isfinite(interval.high) ? std::optional(interval) : std::nullopt;
}

Estimator estimate_peak(const Question& question, Memory memory) {
  const Series& series = question.series;
  Estimator estimator = start(series, peak_metric(memory));
  if (estimator.measured.empty()) return estimator;
  std::vector<RunSites> runs;
  for (std::size_t i = 0; i < series.runs.size(); ++i) {
    RunSites& run =
        runs.emplace_back(sites_of_run(*series.runs[i].result, memory, question.sites, i));
    run.at = estimator.measured[i].at;
    run.peak_bytes = estimator.measured[i].bytes;
  }
  fit_peak(question, runs, kLeastDoubt, estimator);
  return estimator;
}

Estimator estimate_rss(const Question& question, const Estimator& heap, const Estimator& mapped) {
  Estimator rss = start(question.series, metric::kPeakRss);
  if (rss.measured.empty()) return rss;
  if (heap.measured.empty() || mapped.measured.empty()) {
    // The probe cannot see into the program.
    std::vector<RunSites> runs;
    for (const auto& [at, bytes] : rss.measured) runs.push_back({at, bytes});
    fit_peak(question, runs, kLeastRssDoubt, rss);
    return rss;
  }

  Observations excess = rss.measured;
  std::vector<double> requested;
  for (std::size_t i = 0; i < excess.size(); ++i) {
    excess[i].bytes -= requested.emplace_back(heap.measured[i].bytes + mapped.measured[i].bytes);
  }
  const double most = most_bytes(rss.measured);
  const double tolerance = kRssJitterBytes + (kLeastRssDoubt + rss.noise.value_or(0)) * most;
  // It falls only if the program leaves some of its requests untouched.
  const double fall = excess.front().bytes - excess.back().bytes;
  if (fall > tolerance) {
    rss.unknown_reason =
        "The program does not touch all that it requests, so its RSS does not follow its heap.";
    return rss;
  }
  const double growth = requested.back() - requested.front();
  const bool shows_growth = growth > 2 * tolerance;
  const double later =
      heap.model(question.target).estimate + mapped.model(question.target).estimate;
  if (!shows_growth && later > requested.back() + 2 * tolerance) {
    rss.unknown_reason = "The runs are too small to show how it follows the heap.";
    return rss;
  }
  // Raised, so that its errors are weighed against the whole RSS.
  const double lift = most / 2 - std::ranges::min(excess, {}, &Observation::bytes).bytes;
  for (Observation& run : excess) run.bytes += lift;

  Observations earlier;
  for (const std::size_t i : runs_before_holdout(question)) earlier.push_back(excess[i]);
  if (!earlier.empty()) {
    Interval interval = find_law(earlier).at(excess.back().at);
    interval += Interval::exactly(requested.back() - lift);
    rss.holdout_miss = std::max(0.0, miss_of(interval, rss.measured.back().bytes));
  }

  Law law = find_law(excess);
  const auto [least_excess, most_excess] = std::ranges::minmax(excess, {}, &Observation::bytes);
  // The kernel's count wavers by this much, which is no trend unless the requests have one.
  if (!shows_growth && most_excess.bytes - least_excess.bytes <= kRssJitterBytes)
    law.alternatives.clear();
  const double untouched_share = shows_growth ? std::max(fall, 0.0) / growth : 0;
  const auto model = [law, lift, untouched_share, &heap, &mapped](const Point& point) {
    Interval interval = heap.model(point);
    interval += mapped.model(point);
    interval.low *= 1 - untouched_share;

    interval += law.at(point);
    interval += Interval::exactly(-lift);
    return Interval{std::max(interval.estimate, 0.0), std::max(interval.low, 0.0),
                    std::max(interval.high, 0.0)};
  };
  const double rest_bytes = law.at(question.target).estimate - lift;
  const bool is_curve = law.shape == Law::Shape::curve && rest_bytes > 0;
  Curve rest = is_curve ? law.curve : Curve();
  rest.add(Term{}, is_curve ? -lift : std::abs(rest_bytes));
  rss.formula = fmt::format("heap + mapped {} {}", rest_bytes < 0 ? '-' : '+',
                            rest.text(question.series.parameters, question.target));
  adopt(model, kLeastRssDoubt, rss);
  return rss;
}

}  // namespace peakmark::forecast

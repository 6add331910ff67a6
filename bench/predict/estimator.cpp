#include "predict/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"
#include "predict/resident/growing_lines.hpp"

namespace peakmark::forecast {
namespace {

/// Even an exact law leaves out such things as the length of an argument.
constexpr double kLeastDoubt = 0.005;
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
void adopt(const std::function<Interval(const Point&)>& model, Estimator& estimator) {
  Observations misses = estimator.measured;
  for (Observation& run : misses) run.bytes = std::max(0.0, miss_of(model(run.at), run.bytes));
  const Point top = largest_point(misses);
  const double doubt = kLeastDoubt + estimator.noise.value_or(0);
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

void fit_peak(const Question& question, const std::vector<RunSites>& all, Estimator& estimator) {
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
  adopt([peak](const Point& point) { return peak->at(point); }, estimator);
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
  fit_peak(question, runs, estimator);
  return estimator;
}

Estimator estimate_resident(const Question& question, const char* metric_name) {
  const Series& series = question.series;
  const bool is_whole_job = metric_name == std::string_view(metric::kPeakFootprint);
  Estimator estimator = start(series, metric_name);
  if (is_whole_job && estimator.measured.empty()) {
    // Release 0.1.0 has no footprint. These are nearest, and both have the program's code too.
    estimator = start(series, metric::kPeakRss);
    estimator.name = metric_name;
    for (std::size_t i = 0; i < estimator.measured.size(); ++i) {
      const auto pss = median(values_of(*series.runs[i].result, metric::kPeakTreePss));
      estimator.measured[i].bytes = std::max(estimator.measured[i].bytes, pss.value_or(0));
    }
  }
  if (estimator.measured.empty()) return estimator;
  std::vector<ResidentRun> runs;
  for (std::size_t i = 0; i < series.runs.size(); ++i) {
    runs.push_back({series.runs[i].at, estimator.measured[i].bytes, series.runs[i].result, i});
  }
  const auto model =
      std::make_shared<const ResidentModel>(runs, is_whole_job, question.sites, question.target);
  estimator.resident = model;
  estimator.model = [model](const Point& point) { return model->at(point); };

  Curve sum;
  for (const Curve& law : GrowingLines(model, question.sites).laws_at(question.target)) {
    for (const auto& [term, factor] : law.parts) sum.add(term, factor);
  }
  sum.add(Term{}, model->at(question.target).estimate - sum.at(question.target));
  estimator.formula = sum.text(series.parameters, question.target);
  return estimator;
}

}  // namespace peakmark::forecast

// What `predict` answers. It holds all that a terminal or a page needs, so neither does any
// fitting.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/results.hpp"
#include "predict/laws/interval.hpp"

namespace peakmark {

enum class Fit { fits, exceeds, unknown };
constexpr auto names_of(Fit) { return std::array{"fits", "exceeds", "unknown"}; }

/// Each metric that is predicted, after what a budget calls it.
inline constexpr std::array kPredictedPeaks = {
    std::pair{"host", metric::kPeakFootprint}, std::pair{"heap", metric::kPeakHeap},
    std::pair{"mapped", metric::kPeakMapped}, std::pair{"device", metric::kPeakDevice},
    std::pair{"rss", metric::kPeakRss}};

/// A run, placed on a prediction's axis.
struct MeasuredPoint {
  double size = 0;
  double bytes = 0;
  /// False if another predicted parameter differs from the curve's, so the point is not on it.
  bool is_on_curve = true;
};

struct CurvePoint {
  double size = 0;
  Interval bytes;
};

/// One site's part of the peak. In a footprint, it is what one line or other holder gains.
struct SiteShare {
  Frame owner;  ///< The innermost function of the user's that was not inlined. May be empty.
  Frame blame;
  std::string law;   ///< Of its own highest bytes, as in "4 n^2".
  double bytes = 0;  ///< At the target's peak.
  bool grows = false;
  /// The size from which it is the largest part of the peak, if it is at the target but not at
  /// the smallest run.
  std::optional<double> takes_over_at;
  std::vector<double> curve;  ///< Its bytes at the peak, for each point of the metric's curve.
  Holding kind = Holding::line;
  int processes = 1;
};

struct MetricPrediction {
  std::string name;               ///< As in "peak_heap_bytes".
  std::optional<Interval> bytes;  ///< At the target. Empty if the runs cannot tell.
  std::string unknown_reason;
  std::string formula;
  /// By what share the largest run fell outside a prediction that was made without it.
  std::optional<double> holdout_miss;
  /// The range of the repeats, as a share of their median. Empty if each size ran once.
  std::optional<double> noise;
  std::vector<MeasuredPoint> points;
  std::vector<CurvePoint> curve;  ///< From the smallest run to the target. Empty without `bytes`.
  /// Largest first. What they leave of the curve's estimate belongs to other sites.
  std::vector<SiteShare> sites;
};

struct Decision {
  Fit verdict = Fit::unknown;
  std::int64_t budget_bytes = 0;
  std::string memory;  ///< One of kPredictedPeaks.
  std::optional<Interval> needed_bytes;
  std::optional<double> largest_fitting_size;  ///< On the axis. Empty if none, or if all do.
  bool fits_at_any_size = false;
  /// For each other parameter that is predicted over, its largest value with the rest as given.
  std::map<std::string, double> largest_of_others;
  std::optional<int> most_workers;  ///< If several processes hold a line, and each stays as large.
  std::string next_step;            ///< For an unknown verdict: what would settle it.
  /// On the axis, if that is a run. It is the target's if only the job itself can tell.
  std::optional<double> next_size;
  bool is_fastest = false;  ///< Among several settings, of those that fit.
};

struct Prediction {
  std::string name;
  std::string allocator;
  Parameters params;  ///< The setting: those that are not predicted over.
  Parameters at;
  /// The parameter of `at` that is extrapolated furthest. Along a curve, the others go from their
  /// largest measured value to their target while this one does.
  std::string axis;
  bool is_axis_in_bytes = false;
  double target_size = 0;
  double largest_measured_size = 0;
  std::vector<MetricPrediction> metrics;
  std::optional<Interval> host_bytes;           ///< Its footprint. Empty if the runs cannot tell.
  std::optional<Decision> decision;             ///< Empty without a budget.
  std::optional<double> wall_seconds;           ///< Of the largest run that all the settings share.
  std::optional<std::string> scheduler_memory;  ///< For `--mem=`, as in "143G".
  std::vector<std::string> assumptions;

  /// Null if there is none of that name.
  [[nodiscard]] const MetricPrediction* find(std::string_view metric_name) const {
    for (const MetricPrediction& metric : metrics) {
      if (metric.name == metric_name) return &metric;
    }
    return nullptr;
  }
};

}  // namespace peakmark

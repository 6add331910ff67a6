#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "predict/series.hpp"
#include "predict/sites/peak_model.hpp"

namespace peakmark::forecast {

/// One metric at any point, widened by what its checks against the runs found.
struct Estimator {
  std::string name;
  Observations measured;                        ///< Empty unless every run measured it.
  std::function<Interval(const Point&)> model;  ///< Empty if there is none.
  std::string unknown_reason;                   ///< Why there is none.
  std::shared_ptr<const PeakModel> peak;        ///< Null for RSS.
  std::function<std::string(const ParameterNames&, const Point&)> formula;
  std::optional<double> holdout_miss;
  /// The miss that is taken to recur in each octave. The holdout's is not, if the runs in the top
  /// octave explain it, as when they show a cap.
  std::optional<double> lasting_miss;
  std::optional<double> noise;  ///< Empty without repeats.

  /// Empty if there is no model, or it has no upper end there.
  [[nodiscard]] std::optional<Interval> at(const Point& point) const;
};

/// All the runs must be ok, and `names` must have their stacks in the same order.
[[nodiscard]] Estimator estimate_peak(const Series& series, Memory memory, const SiteNames& names,
                                      const Path& path);

/// The heap and mappings, which must outlive it, plus a law for the rest of the RSS.
[[nodiscard]] Estimator estimate_rss(const Series& series, const Estimator& heap,
                                     const Estimator& mapped, const Path& path);

}  // namespace peakmark::forecast

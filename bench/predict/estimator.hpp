#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "predict/resident/resident_model.hpp"
#include "predict/series.hpp"
#include "predict/sites/peak_model.hpp"

namespace peakmark::forecast {

/// One metric at any point, widened by what its checks against the runs found.
struct Estimator {
  std::string name;
  Observations measured;                        ///< Empty unless every run measured it.
  std::function<Interval(const Point&)> model;  ///< Empty if there is none.
  std::string unknown_reason;                   ///< Why there is none.
  // The first is for what is requested, and the second for what is resident.
  std::shared_ptr<const PeakModel> peak;
  std::shared_ptr<const ResidentModel> resident;
  std::string formula;  ///< At the target.
  std::optional<double> holdout_miss;
  /// The miss that is taken to recur in each octave. The holdout's is not, if the runs in the top
  /// octave explain it, as when they show a cap.
  std::optional<double> lasting_miss;
  std::optional<double> noise;  ///< Empty without repeats.

  /// Empty if there is no model, or it has no upper end there.
  [[nodiscard]] std::optional<Interval> at(const Point& point) const;
};

/// All the runs must be ok.
[[nodiscard]] Estimator estimate_peak(const Question& question, Memory memory);

/// The footprint or the RSS.
[[nodiscard]] Estimator estimate_resident(const Question& question, const char* metric_name);

}  // namespace peakmark::forecast

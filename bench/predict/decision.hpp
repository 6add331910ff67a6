#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "predict/estimator.hpp"
#include "predict/prediction.hpp"

namespace peakmark::forecast {

struct Budget {
  std::int64_t bytes = 0;
  std::string memory = "host";  ///< One of kPredictedPeaks.
};

/// Each metric of one series.
struct Estimators {
  Estimator footprint;
  Estimator heap;
  Estimator mapped;
  Estimator device;
  Estimator rss;

  explicit Estimators(const Question& question);

  /// In the order of kPredictedPeaks.
  [[nodiscard]] auto all() const { return std::array{&footprint, &heap, &mapped, &device, &rss}; }
  /// What a budget for that memory is held against.
  [[nodiscard]] const Estimator& of(std::string_view memory) const;
};

[[nodiscard]] Decision decide(const Budget& budget, const Estimators& estimators,
                              const Question& question);

/// For Slurm's `--mem`: the high end of the footprint and room for the code, in binary units.
/// It is within a budget that the job fits.
[[nodiscard]] std::string scheduler_memory(const Interval& host,
                                           const std::optional<Decision>& decision);

/// Whether a setting of each case fits at each target; if not, whether some case has only
/// settings that exceed. Without a budget, whether every prediction has a host figure.
[[nodiscard]] Fit overall_fit(const std::vector<Prediction>& predictions);

/// Among each case's settings for a target, marks the fastest that fits.
void mark_fastest(std::vector<Prediction>& predictions);

}  // namespace peakmark::forecast

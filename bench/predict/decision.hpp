#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "predict/estimator.hpp"
#include "predict/prediction.hpp"
#include "predict/process_tree.hpp"

namespace peakmark::forecast {

struct Budget {
  std::int64_t bytes = 0;
  std::string memory = "host";  ///< Or one of kPredictedPeaks.
};

/// Each metric of one series. It cannot be copied, since `rss` refers to the others.
struct Estimators {
  Estimator heap;
  Estimator mapped;
  Estimator device;
  Estimator rss;
  ProcessTree tree;

  explicit Estimators(const Question& question);
  Estimators(const Estimators&) = delete;
  Estimators& operator=(const Estimators&) = delete;

  /// In the order of kPredictedPeaks.
  [[nodiscard]] auto all() const { return std::array{&heap, &mapped, &device, &rss}; }
  /// What a budget for that memory is held against.
  [[nodiscard]] std::optional<Interval> needed(std::string_view memory, const Point& point) const;
};

[[nodiscard]] Decision decide(const Budget& budget, const Estimators& estimators,
                              const Question& question);

/// For Slurm's `--mem`: the high end of the host memory and a tenth more, in binary units.
[[nodiscard]] std::string scheduler_memory(const Interval& host);

/// Whether a setting of each case fits at each target; if not, whether some case has only
/// settings that exceed. Without a budget, whether every prediction has a host figure.
[[nodiscard]] Fit overall_fit(const std::vector<Prediction>& predictions);

/// Among each case's settings for a target, marks the fastest that fits.
void mark_fastest(std::vector<Prediction>& predictions);

}  // namespace peakmark::forecast

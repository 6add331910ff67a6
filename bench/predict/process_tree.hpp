#pragma once

#include <optional>
#include <string>

#include "predict/laws/law.hpp"
#include "predict/series.hpp"

namespace peakmark::forecast {

/// What a job's processes hold together. Every metric is that of the largest one alone.
class ProcessTree {
 public:
  explicit ProcessTree(const Series& series);

  /// From what the largest process needs there. Empty if no law bounds the others.
  [[nodiscard]] std::optional<Interval> whole_job(const Interval& largest,
                                                  const Point& point) const;
  /// Empty if the other processes do not matter.
  [[nodiscard]] std::optional<std::string> assumption(const Point& target) const;

 private:
  /// The most that the job may hold, and how many times its largest process that may be.
  [[nodiscard]] double most_bytes_at(const Point& point) const;
  [[nodiscard]] double most_factor_at(const Point& point) const;

  // These four are of the larger runs, which a sample is least likely to miss.
  bool were_seen_together_ = false;
  bool has_large_others_ = false;
  double seen_share_ = 0;   ///< Of the sum of all the peaks.
  double seen_factor_ = 1;  ///< Times the largest process.

  // Only if they were seen together. All but `seen_` are exact.
  Law largest_;
  Law others_;
  Law sum_;
  Law count_;
  Law seen_;
};

}  // namespace peakmark::forecast

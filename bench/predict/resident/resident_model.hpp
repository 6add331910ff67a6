#pragma once

#include <array>
#include <vector>

#include "predict/laws/trend.hpp"
#include "predict/resident/lawful_sites.hpp"

namespace peakmark::forecast {

/// Without those that had only begun to fill it, as when one worker follows another.
[[nodiscard]] int processes_holding(const FootprintHolder& holder, const ResidentRun& run);

/// What a job will hold resident: its lawful sites, in as many processes as hold them at once, plus
/// a trend for all that they leave of the measured figure. docs/methods.md explains it.
class ResidentModel {
 public:
  /// `runs` are in order of size. Their bytes are those of the whole job, or else of one process.
  ResidentModel(std::vector<ResidentRun> runs, bool is_whole_job, const SiteNames& names,
                const Point& target);

  [[nodiscard]] Interval at(const Point& point) const;

  /// In all the processes together.
  [[nodiscard]] std::vector<LawfulSites::Share> growing_sites_at(const Point& point) const;
  /// The terms of the trend that count in the estimate, without its constant.
  [[nodiscard]] const Curve& other_growth() const { return other_growth_; }
  [[nodiscard]] double scatter_bytes() const { return rest_.curve().misfit; }
  /// Without the odd ones.
  [[nodiscard]] const std::vector<ResidentRun>& runs() const { return runs_; }
  /// Those that needed far more than a larger run, as a transform of prime length does.
  [[nodiscard]] const std::vector<ResidentRun>& odd_runs() const { return odd_runs_; }
  [[nodiscard]] const std::array<LawfulSites, 2>& sites() const { return sites_; }

 private:
  [[nodiscard]] Interval sites_at(const Point& point) const;
  [[nodiscard]] double processes_at(const Point& point) const;
  [[nodiscard]] Interval regular_at(const Point& point) const;

  std::vector<ResidentRun> odd_runs_;
  std::vector<ResidentRun> runs_;
  std::array<LawfulSites, 2> sites_;  ///< The heap, and mappings.
  Curve processes_{{{Term{}, 1}}};
  bool has_steep_sites_ = false;
  Trend rest_;
  Curve other_growth_;
  Point top_{};
};

}  // namespace peakmark::forecast

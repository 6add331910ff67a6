#pragma once

#include <vector>

#include "predict/sites/peak_model.hpp"

namespace peakmark::forecast {

/// What grows with this power soon outgrows all that the runs show.
inline constexpr double kSteepOrder = 1.8;

/// A run, with what it held resident.
struct ResidentRun {
  Point at;
  double bytes = 0;
  const CaseResult* result = nullptr;
  std::size_t table = 0;  ///< The place of its stacks in the SiteNames.
};

/// The part of one kind of memory that can be trusted far beyond the runs: the sites that follow a
/// law closely, and that touch what they ask for. Any other site stays as it was in the largest
/// run.
class LawfulSites {
 public:
  LawfulSites(const std::vector<ResidentRun>& runs, Memory memory, const SiteNames& names,
              const Point& target);

  /// In one process. Its high is kUnbounded if a site grows faster than any law.
  [[nodiscard]] Interval at(const Point& point) const;

  struct Share {
    const SiteLaw* site;
    double bytes;
  };
  /// Each lawful site that grows, and its part of the estimate. The sites are always the same.
  [[nodiscard]] std::vector<Share> growing_at(const Point& point) const;
  /// Those that touch what they ask for, but follow no law closely.
  [[nodiscard]] std::vector<const SiteLaw*> noisy_sites() const;
  /// What the sites that were left out for touching little asked for in the largest run.
  [[nodiscard]] double reserved_bytes() const;

 private:
  enum class Role { lawful, noisy, reservation };
  /// What the sites that are not at their highest hold: a share of that, and a constant.
  struct Partial {
    double share = 0;
    double bytes = 0;
  };

  [[nodiscard]] std::vector<Interval> sites_at(const Point& point) const;
  [[nodiscard]] Interval moment_at(std::size_t moment, const std::vector<Interval>& sites) const;

  PeakModel peak_;
  std::vector<Role> roles_;
  std::vector<Partial> partials_;  ///< For each moment.
  bool has_headers_;
};

}  // namespace peakmark::forecast

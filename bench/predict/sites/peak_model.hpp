#pragma once

#include <string>
#include <vector>

#include "predict/sites/moments.hpp"

namespace peakmark::forecast {

/// The peak of one kind of memory at any point: the highest of its moments.
class PeakModel {
 public:
  /// `runs` are in order of size. It is good up to `target`, and fair beyond.
  PeakModel(const Runs& runs, const SiteNames& names, const Point& target);

  /// Its high is kUnbounded if a site that follows no law may be part of the peak.
  [[nodiscard]] Interval at(const Point& point) const;
  /// Each site's estimated bytes at the peak.
  [[nodiscard]] std::vector<double> shares_at(const Point& point) const;
  /// Of the moment that is the peak at `point`.
  [[nodiscard]] std::string formula(const ParameterNames& names, const Point& point) const;
  [[nodiscard]] const std::vector<SiteLaw>& sites() const { return sites_; }
  [[nodiscard]] const std::vector<Moment>& moments() const { return moments_; }
  [[nodiscard]] bool has_lifetimes() const { return has_lifetimes_; }

 private:
  [[nodiscard]] std::vector<Interval> sites_at(const Point& point) const;
  [[nodiscard]] const Moment& highest_moment(const Point& point,
                                             const std::vector<Interval>& intervals) const;

  bool has_lifetimes_;
  std::vector<SiteLaw> sites_;
  std::vector<Moment> moments_;  ///< Empty without stacks.
  Law total_;                    ///< Only without stacks.
};

}  // namespace peakmark::forecast

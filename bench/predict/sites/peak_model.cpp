#include "predict/sites/peak_model.hpp"

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {

PeakModel::PeakModel(const Runs& runs, const SiteNames& names, const Point& target)
    : has_lifetimes_(std::ranges::all_of(runs, &RunSites::has_lifetimes)) {
  if (std::ranges::all_of(runs, &RunSites::has_stacks)) {
    sites_ = find_site_laws(runs, names);
    if (!sites_.empty()) moments_ = find_moments(runs, sites_, target);
  }
  if (!moments_.empty()) return;
  Observations totals;
  for (const RunSites* run : runs) totals.push_back({run->at, run->peak_bytes});
  total_ = find_law(totals);
}

std::vector<Interval> PeakModel::sites_at(const Point& point) const {
  std::vector<Interval> intervals;
  intervals.reserve(sites_.size());
  for (const SiteLaw& site : sites_) intervals.push_back(site.at(point));
  return intervals;
}

Interval PeakModel::at(const Point& point) const {
  if (moments_.empty()) {
    // A site that is just below the peak today may be quadratic.
    Interval interval = total_.at(point);
    const double reach = reach_beyond(total_.top, point);
    if (reach > 1) interval.include(std::max(interval.high, total_.most_bytes * reach * reach));
    return interval;
  }
  const std::vector<Interval> intervals = sites_at(point);
  Interval peak;
  for (const Moment& moment : moments_) peak.raise_to(moment.at(point, intervals));
  return peak;
}

const Moment& PeakModel::highest_moment(const Point& point,
                                        const std::vector<Interval>& intervals) const {
  return *std::ranges::max_element(
      moments_, {}, [&](const Moment& moment) { return moment.at(point, intervals).estimate; });
}

std::vector<double> PeakModel::shares_at(const Point& point) const {
  if (moments_.empty()) return {};
  const std::vector<Interval> intervals = sites_at(point);
  const Moment& moment = highest_moment(point, intervals);
  std::vector<double> shares(sites_.size());
  for (const std::size_t site : moment.full) shares[site] = intervals[site].estimate;

  // Only the partial sites' sum is known, unless this is the moment of the measured peak.
  double sum = 0;
  for (const std::size_t site : moment.partial) {
    const Usage& last = sites_[site].usages.back();
    const bool is_known = moment.is_measured_peak && last.bytes > 0;
    sum += shares[site] =
        intervals[site].estimate * (is_known ? last.bytes_at_peak / last.bytes : 1);
  }
  const double scale = sum > 0 ? moment.partial_at(point, intervals).estimate / sum : 0;
  for (const std::size_t site : moment.partial) shares[site] *= std::min(scale, 1.0);
  return shares;
}

std::string PeakModel::formula(const ParameterNames& names, const Point& point) const {
  if (moments_.empty()) return total_.text(names, point);
  const std::vector<Interval> intervals = sites_at(point);
  const Moment& moment = highest_moment(point, intervals);
  const double negligible = 0.001 * moment.at(point, intervals).estimate;
  Curve sum;
  std::string others;
  const auto add = [&](const Law& law, double bytes) {
    const bool is_plain = law.shape == Law::Shape::curve &&
                          std::abs(law.curve.at(point) - bytes) <= std::max(1.0, 0.01 * bytes);
    if (is_plain) {
      for (const auto& [term, factor] : law.curve.parts) sum.add(term, factor);
    } else if (law.shape == Law::Shape::steps && bytes > negligible) {
      others.append(" + (").append(law.text(names, point)).append(")");
    } else {
      sum.add(Term{}, bytes);
    }
  };
  for (const std::size_t site : moment.full) add(sites_[site].law, intervals[site].estimate);
  const double rest_bytes = moment.partial_at(point, intervals).estimate;
  if (rest_bytes < moment.rest.at(point).estimate) {
    // The partial sites' own laws hold it down.
    for (const std::size_t site : moment.partial) add(sites_[site].law, intervals[site].estimate);
  } else {
    add(moment.rest, rest_bytes);
  }
  if (sum.at(point) <= negligible && !others.empty()) return others.substr(sizeof " + " - 1);
  return sum.text(names, point) + others;
}

}  // namespace peakmark::forecast

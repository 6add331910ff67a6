#include "predict/resident/lawful_sites.hpp"

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"

namespace peakmark::forecast {
namespace {

constexpr double kMostLawfulMisfit = 0.03;

PeakModel model_of(const std::vector<ResidentRun>& runs, Memory memory, const SiteNames& names,
                   const Point& target) {
  std::vector<RunSites> all;
  for (const ResidentRun& run : runs) {
    RunSites& sites = all.emplace_back(sites_of_run(*run.result, memory, names, run.table));
    sites.at = run.at;
    sites.peak_bytes = median(values_of(*run.result, peak_metric(memory))).value_or(0);
  }
  Runs pointers;
  for (const RunSites& run : all) pointers.push_back(&run);
  return {pointers, names, target};
}

/// It asked for more than the whole job held. A look at its pages would tell less: that often comes
/// before a new block has been filled.
bool is_reservation(const SiteLaw& site, const ResidentRun& largest) {
  return site.usages.back().certain_bytes > 1.1 * largest.bytes;
}

/// glibc gives each block a header of 8 bytes, and rounds it up to 16 and at least 32.
double with_headers(const Usage& usage) {
  // With fewer, it is the blocks that grow, and not their number.
  constexpr double kManyAllocations = 16;
  if (usage.allocations < kManyAllocations) return 1;
  const double block_bytes = std::max(usage.allocated_bytes / usage.allocations, 1.0);
  return std::max(std::ceil((block_bytes + 8) / 16) * 16, 32.0) / block_bytes;
}

}  // namespace

LawfulSites::LawfulSites(const std::vector<ResidentRun>& runs, Memory memory,
                         const SiteNames& names, const Point& target)
    : peak_(model_of(runs, memory, names, target)), has_headers_(memory == Memory::heap) {
  for (const SiteLaw& site : peak_.sites()) {
    const bool is_lawful =
        site.law.shape == Law::Shape::curve && site.law.curve.misfit <= kMostLawfulMisfit;
    roles_.push_back(is_reservation(site, runs.back()) ? Role::reservation
                     : is_lawful                       ? Role::lawful
                                                       : Role::noisy);
  }
  const std::vector<Interval> first = sites_at(runs.front().at);
  const std::vector<Interval> last = sites_at(runs.back().at);
  for (const Moment& moment : peak_.moments()) {
    const auto most_in = [&](const std::vector<Interval>& sites) {
      double bytes = 0;
      for (const std::size_t site : moment.partial) bytes += sites[site].estimate;
      return bytes;
    };
    const double held_first = std::min(moment.rest.at(runs.front().at).estimate, most_in(first));
    const double held_last = std::min(moment.rest.at(runs.back().at).estimate, most_in(last));
    const double rise = most_in(last) - most_in(first);
    const double share = rise > 0 ? std::clamp((held_last - held_first) / rise, 0.0, 1.0) : 0;
    partials_.push_back({share, held_last - share * most_in(last)});
  }
}

std::vector<Interval> LawfulSites::sites_at(const Point& point) const {
  std::vector<Interval> intervals(roles_.size());
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    const SiteLaw& site = peak_.sites()[i];
    if (roles_[i] == Role::lawful) {
      intervals[i] = site.at(point).times(has_headers_ ? with_headers(site.usages.back()) : 1);
    } else if (roles_[i] == Role::noisy) {
      intervals[i] = Interval::exactly(site.usages.back().bytes);
      if (site.is_runaway) intervals[i].high = kUnbounded;
      if (site.law.is_found() && site.law.curve.order() >= kSteepOrder) {
        intervals[i].include(site.at(point).estimate);
      }
    }
  }
  return intervals;
}

Interval LawfulSites::moment_at(std::size_t moment, const std::vector<Interval>& sites) const {
  const Moment& own = peak_.moments()[moment];
  const double share = partials_[moment].share;
  Interval sum = Interval::exactly(partials_[moment].bytes);
  for (const std::size_t site : own.full) sum += sites[site];
  for (const std::size_t site : own.partial) {
    // The share was measured on the others, so it need not hold for one that outgrows them.
    const SiteLaw& law = peak_.sites()[site];
    const bool may_be_full =
        !peak_.has_lifetimes() || law.is_runaway || law.law.curve.order() >= kSteepOrder;
    sum += {sites[site].estimate * share, sites[site].low * share,
            sites[site].high * (may_be_full ? 1 : share)};
  }
  return sum;
}

Interval LawfulSites::at(const Point& point) const {
  const std::vector<Interval> sites = sites_at(point);
  Interval peak;
  for (std::size_t i = 0; i < partials_.size(); ++i) peak.raise_to(moment_at(i, sites));
  return peak;
}

std::vector<LawfulSites::Share> LawfulSites::growing_at(const Point& point) const {
  if (partials_.empty()) return {};
  const std::vector<Interval> sites = sites_at(point);
  std::vector<double> totals;
  for (std::size_t i = 0; i < partials_.size(); ++i) totals.push_back(moment_at(i, sites).estimate);
  const auto highest = static_cast<std::size_t>(std::ranges::max_element(totals) - totals.begin());
  std::vector<double> held(sites.size());
  for (const std::size_t site : peak_.moments()[highest].full) held[site] = 1;
  for (const std::size_t site : peak_.moments()[highest].partial)
    held[site] = partials_[highest].share;

  std::vector<Share> shares;
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    const SiteLaw& site = peak_.sites()[i];
    if (roles_[i] != Role::lawful || site.law.curve.cost() == 0) continue;
    shares.push_back({&site, sites[i].estimate * held[i]});
  }
  return shares;
}

std::vector<const SiteLaw*> LawfulSites::noisy_sites() const {
  std::vector<const SiteLaw*> sites;
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    if (roles_[i] == Role::noisy) sites.push_back(&peak_.sites()[i]);
  }
  return sites;
}

double LawfulSites::reserved_bytes() const {
  double bytes = 0;
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    if (roles_[i] == Role::reservation) bytes += peak_.sites()[i].usages.back().bytes;
  }
  return bytes;
}

}  // namespace peakmark::forecast

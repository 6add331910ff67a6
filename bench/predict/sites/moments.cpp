#include "predict/sites/moments.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace peakmark::forecast {
namespace {

using Sites = std::vector<SiteLaw>;

/// For each of the reasons for which a site's peak may matter.
constexpr std::size_t kMomentsPerReason = 12;
/// Two totals within this share of each other are those of one moment.
constexpr double kSameTotal = 0.01;

template <class Score>
void add_highest(std::size_t count, Score score, std::set<std::size_t>& chosen) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < count; ++i) ranked.emplace_back(-score(i), i);
  std::ranges::sort(ranked);
  ranked.resize(std::min(count, kMomentsPerReason));
  for (const auto& entry : ranked) chosen.insert(entry.second);
}

/// The sites whose own peaks are worth following: those that will be largest, those that will
/// have most beside them, and those that had most beside them in the largest run.
std::set<std::size_t> leading_sites(const Sites& sites, const Point& target) {
  std::vector<double> later;
  std::vector<Coverage::Stretch> at_highest;
  for (const SiteLaw& site : sites) {
    later.push_back(site.at(target).high);
    if (const auto& lifetime = site.usages.back().lifetime) {
      at_highest.push_back({lifetime->peak_tick, lifetime->fall_tick, site.at(target).estimate});
    }
  }
  const Coverage full(at_highest);
  const auto lifetime_of = [&](std::size_t i) {
    return sites[i].usages.back().lifetime.value_or(Lifetime{});
  };
  std::set<std::size_t> chosen;
  add_highest(
      sites.size(), [&](std::size_t i) { return later[i]; }, chosen);
  add_highest(
      sites.size(), [&](std::size_t i) { return full.at(lifetime_of(i).peak_tick); }, chosen);
  add_highest(
      sites.size(), [&](std::size_t i) { return static_cast<double>(lifetime_of(i).total_bytes); },
      chosen);
  return chosen;
}

/// Fits what the totals leave beside the full sites. A run with no total has no such moment.
void fit_rest(const Runs& runs, const Sites& sites,
              const std::vector<std::optional<double>>& totals, Moment& moment) {
  Observations rest;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!totals[run]) continue;
    double bytes = *totals[run];
    for (const std::size_t site : moment.full) bytes -= sites[site].usages[run].bytes;
    rest.push_back({runs[run]->at, std::max(bytes, 0.0)});
  }
  if (rest.size() >= std::min<std::size_t>(runs.size(), 3)) moment.rest = find_law(rest);
  moment.is_measured_peak = totals.back() >= (1 - kSameTotal) * runs.back()->peak_bytes;
}

/// Whether `site` may reach its highest while `leader` stands at its own. A site's recorded peak
/// is the one with most in all, so a total that has no room for both rules that out.
bool may_join(const Sites& sites, std::size_t site, std::size_t leader, const Moment& moment) {
  bool overlaps = false;
  for (std::size_t run = 0; run < sites[site].usages.size(); ++run) {
    const Usage& own = sites[site].usages[run];
    const Usage& lead = sites[leader].usages[run];
    if (!own.lifetime || !lead.lifetime || lead.is_full_at(own.lifetime->peak_tick)) continue;
    if (!own.may_live_during(lead.lifetime->peak_tick, lead.lifetime->fall_tick)) continue;
    double together = own.bytes;
    for (const std::size_t other : moment.full) {
      const Usage& held = sites[other].usages[run];
      if (held.is_full_at(lead.lifetime->fall_tick - 1)) together += held.bytes;
    }
    if (static_cast<double>(own.lifetime->total_bytes) < together) return false;
    overlaps = true;
  }
  return overlaps;
}

Moment peak_of_site(const Runs& runs, const Sites& sites, std::size_t leader,
                    const std::set<std::size_t>& leaders) {
  std::vector<std::optional<double>> totals(runs.size());
  std::vector<std::pair<std::size_t, std::int64_t>> ticks;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (const auto& lifetime = sites[leader].usages[run].lifetime) {
      totals[run] = static_cast<double>(lifetime->total_bytes);
      ticks.emplace_back(run, lifetime->peak_tick);
    }
  }
  Moment moment;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    bool is_full = true;
    bool is_alive = site == leader;
    for (const auto& [run, tick] : ticks) {
      const Usage& usage = sites[site].usages[run];
      is_full = is_full && (usage.bytes == 0 || usage.is_full_at(tick));
      is_alive = is_alive || usage.may_live_during(tick, tick + 1);
    }
    if (is_alive) (is_full ? moment.full : moment.partial).push_back(site);
  }
  fit_rest(runs, sites, totals, moment);

  for (const std::size_t site : moment.partial) {
    const bool is_lost = sites[site].law.most_bytes <= moment.rest.noise_bytes();
    const double order = sites[site].minor_power.value_or(sites[site].law.curve.order());
    if (is_lost && order > std::max(moment.rest.curve.order(), 0.1)) {
      moment.unseen.push_back(site);
    }
  }
  for (const std::size_t site : leaders) {
    if (std::ranges::count(moment.full, site) != 0 ||
        std::ranges::count(moment.unseen, site) != 0 || site == leader ||
        !may_join(sites, site, leader, moment)) {
      continue;
    }
    moment.unseen.push_back(site);
    if (std::ranges::count(moment.partial, site) == 0) moment.partial.push_back(site);
  }
  return moment;
}

/// Each run's own peak, for which every site's bytes are known but not the tick.
Moment measured_peak(const Runs& runs, const Sites& sites, bool has_lifetimes) {
  Moment moment;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const std::vector<Usage>& usages = sites[site].usages;
    const auto is_full = [](const Usage& one) { return one.bytes_at_peak == one.bytes; };
    const auto holds_any = [](const Usage& one) { return one.bytes_at_peak > 0; };
    if (std::ranges::all_of(usages, is_full)) {
      moment.full.push_back(site);
    } else if (!has_lifetimes || std::ranges::any_of(usages, holds_any)) {
      moment.partial.push_back(site);
    }
  }
  std::vector<std::optional<double>> totals;
  for (const RunSites* run : runs) totals.emplace_back(run->peak_bytes);
  fit_rest(runs, sites, totals, moment);
  // Nothing says that any two sites are apart.
  if (!has_lifetimes) moment.unseen = moment.partial;
  return moment;
}

/// All that is certain without lifetimes: the peak is at least one site's.
Moment site_alone(const Runs& runs, const Sites& sites, std::size_t site) {
  const std::vector<Usage>& usages = sites[site].usages;
  Observations certain;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    certain.push_back({runs[run]->at, usages[run].certain_bytes});
  }
  const auto is_certain = [](const Usage& one) { return one.certain_bytes == one.bytes; };
  if (std::ranges::all_of(usages, is_certain)) return {.full = {site}};
  return {.partial = {site}, .rest = find_law(certain)};
}

/// With threads, the peak often comes when no site is at its own.
bool misses_measured_peak(const Runs& runs, const Sites& sites,
                          const std::set<std::size_t>& leaders) {
  for (std::size_t run = runs.size() / 2; run < runs.size(); ++run) {
    const auto is_at_peak = [&](std::size_t site) {
      const auto& lifetime = sites[site].usages[run].lifetime;
      return lifetime &&
             static_cast<double>(lifetime->total_bytes) >= (1 - kSameTotal) * runs[run]->peak_bytes;
    };
    if (runs[run]->peak_bytes > 0 && std::ranges::none_of(leaders, is_at_peak)) return true;
  }
  return false;
}

Interval sum_of(const std::vector<std::size_t>& members, const std::vector<Interval>& sites) {
  Interval sum;
  for (const std::size_t site : members) sum += sites[site];
  return sum;
}

}  // namespace

Interval Moment::partial_at(const Point& point, const std::vector<Interval>& sites) const {
  const Interval most = sum_of(partial, sites);
  const Interval measured = rest.at(point);
  Interval interval{0, 0, std::min(measured.high + sum_of(unseen, sites).high, most.high)};
  interval.estimate = std::min({measured.estimate, most.estimate, interval.high});
  // Among many moments, some noisy rest overshoots. A site with no law has no low to hold it to.
  double sites_low = 0;
  for (const std::size_t site : partial) {
    sites_low += sites[site].low > 0 ? sites[site].low : sites[site].estimate;
  }
  interval.low = std::min({measured.low, sites_low, interval.estimate});
  return interval;
}

Interval Moment::at(const Point& point, const std::vector<Interval>& sites) const {
  Interval interval = sum_of(full, sites);
  return interval += partial_at(point, sites);
}

std::vector<Moment> find_moments(const Runs& runs, const Sites& sites, const Point& target) {
  const bool has_lifetimes = std::ranges::all_of(runs, &RunSites::has_lifetimes);
  const std::set<std::size_t> leaders = leading_sites(sites, target);
  std::vector<Moment> moments;
  moments.reserve(leaders.size() + 1);
  for (const std::size_t site : leaders) {
    moments.push_back(has_lifetimes ? peak_of_site(runs, sites, site, leaders)
                                    : site_alone(runs, sites, site));
  }
  if (!has_lifetimes || misses_measured_peak(runs, sites, leaders)) {
    moments.push_back(measured_peak(runs, sites, has_lifetimes));
  }
  return moments;
}

}  // namespace peakmark::forecast

#include "predict/sites/site_laws.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace peakmark::forecast {
namespace {

/// Shares of the largest peak. Below the first, a site that rises and falls is not worth a fit.
constexpr double kTinyShare = 0.001;
constexpr double kSmallShare = 0.02;
constexpr double kMinorShare = 0.1;
/// A site that is noisier than this may follow a law better along with its like.
constexpr double kMostMisfitAlone = 0.03;
constexpr double kSteepPower = 1.5;

/// For each run, the sites that are taken as one.
using Members = std::vector<std::vector<const RunSite*>>;

bool never_falls(const Observations& observations) {
  for (const Observation& smaller : observations) {
    for (const Observation& larger : observations) {
      const bool is_below = reach_beyond(larger.at, smaller.at) == 1;
      if (is_below && smaller.bytes > larger.bytes) return false;
    }
  }
  return true;
}

/// Faster than cubic in every run, so that it must not be lost among larger sites.
bool runs_away(const Observations& observations) {
  const auto steep_runs_before = [&](const Observation& last) {
    return std::ranges::count_if(observations, [&](const Observation& one) {
      return one.bytes > 0 && reach_beyond(last.at, one.at) == 1 &&
             last.bytes > one.bytes * std::pow(reach_beyond(one.at, last.at), 3.5);
    });
  };
  // One jump at the end is no trend.
  return steep_runs_before(observations.back()) >= 3 &&
         steep_runs_before(observations.end()[-2]) >= 2 && never_falls(observations);
}

/// The steepest power with which the bytes rose to the largest run, over an octave or more. It is
/// 0 unless they rose in many runs: one jump is no trend.
double steady_power(const Observations& observations) {
  std::set<double> levels;
  double power = 0;
  const Observation& last = observations.back();
  for (const auto& [at, bytes] : observations) {
    levels.insert(bytes);
    const double reach = reach_beyond(at, last.at);
    if (reach < 1.9 || bytes == 0) continue;
    power = std::max(power, std::log(last.bytes / bytes) / std::log(reach));
  }
  return levels.size() >= 4 && never_falls(observations) ? power : 0;
}

/// A growing vector makes one more allocation for each doubling, and lets go of the old blocks.
bool regrows(const Usage& small, const Usage& large) {
  if (small.bytes <= 0 || large.bytes < 2 * small.bytes) return false;
  const bool allocates_seldom =
      large.allocations > small.allocations &&
      large.allocations < small.allocations * large.bytes / small.bytes / 2;
  return allocates_seldom && large.allocated_bytes > 1.1 * large.bytes;
}

class LawFinder {
 public:
  explicit LawFinder(const Runs& runs) : runs_(runs) {
    for (const RunSites* run : runs) peak_bytes_ = std::max(peak_bytes_, run->peak_bytes);
  }

  /// Empty if the members' law is poor and they may yet join others.
  std::optional<SiteLaw> find(const Members& members, bool is_last_try) {
    SiteLaw site;
    Observations observations;
    double largest_member = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      observations.push_back(
          {runs_[i]->at, site.usages.emplace_back(combined_usage(members[i])).bytes});
      for (const RunSite* member : members[i]) {
        if (member->usage.bytes <= largest_member) continue;
        largest_member = member->usage.bytes;
        site.key = member->key;
      }
    }
    const double share = most_bytes(observations) / peak_bytes_;
    const bool is_rising = never_falls(observations);
    if (!is_last_try && share < kTinyShare && !is_rising) return std::nullopt;

    site.law = law_of(observations);
    const bool is_runaway = site.is_runaway = !site.law.is_found() && runs_away(observations);
    const bool is_clean = site.law.is_found() && site.law.curve.misfit <= kMostMisfitAlone;
    // Among others, a small site that rises would be lost.
    const double power = steady_power(observations);
    const bool is_small_and_rising =
        share < kSmallShare && is_rising && (site.law.is_found() || power >= kSteepPower);
    if (!is_clean && !is_runaway && !is_small_and_rising && !is_last_try) return std::nullopt;
    if (site.law.shape == Law::Shape::none && !is_runaway && share < kMinorShare) {
      site.minor_power = std::clamp(std::ceil(power - 0.2), 1.0, 3.0);
    }
    site.may_hide_steps = site.law.shape == Law::Shape::curve && are_octaves_apart(observations) &&
                          regrows(site.usages.front(), site.usages.back());
    if (is_last_try && largest_member < site.law.most_bytes / 2) site.key = SiteNames::kUnknown;
    return site;
  }

 private:
  /// Many sites hold the same bytes.
  const Law& law_of(const Observations& observations) {
    const auto [known, is_new] = known_.try_emplace(observations);
    if (is_new) known->second = find_law(observations);
    return known->second;
  }

  const Runs& runs_;
  double peak_bytes_ = 1;
  std::map<Observations, Law> known_;
};

/// A site that comes or goes once among the runs may only have taken over another's block, as when
/// an arena is mapped by whichever call first finds the last one full.
bool may_be_chance(const Law& law) {
  if (law.shape == Law::Shape::steps) return !law.steps.drift;
  return !law.head.empty() && law.curve.cost() == 0;
}

void join(const Members& members, Members& into) {
  into.resize(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    into[i].insert(into[i].end(), members[i].begin(), members[i].end());
  }
}

}  // namespace

Interval SiteLaw::at(const Point& point) const {
  if (minor_power) {
    const double reach = reach_beyond(law.top, point);
    return {law.most_bytes, 0, 2 * law.most_bytes * std::pow(reach, *minor_power)};
  }
  return may_hide_steps ? law.at(point).widened(2) : law.at(point);
}

std::vector<SiteLaw> find_site_laws(const Runs& runs, const SiteNames& names) {
  std::map<SiteKey, Members> by_stack;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const RunSite& site : runs[i]->sites) {
      by_stack.try_emplace(site.key, runs.size()).first->second[i].push_back(&site);
    }
  }
  LawFinder finder(runs);
  std::vector<SiteLaw> laws;
  std::map<std::uint32_t, Members> by_line;
  std::map<SiteKey, SiteLaw> doubtful;
  for (const auto& [key, members] : by_stack) {
    std::optional<SiteLaw> site = finder.find(members, false);
    if (!site) {
      join(members, by_line[names.line_key_of(key)]);
    } else if (may_be_chance(site->law)) {
      doubtful.emplace(key, std::move(*site));
    } else {
      laws.push_back(std::move(*site));
    }
  }
  for (auto& [key, site] : doubtful) {
    if (const auto line = by_line.find(names.line_key_of(key)); line != by_line.end()) {
      join(by_stack.at(key), line->second);
    } else {
      laws.push_back(std::move(site));
    }
  }
  Members rest;
  for (const auto& [line, members] : by_line) {
    if (std::optional<SiteLaw> site = finder.find(members, false)) {
      laws.push_back(std::move(*site));
    } else {
      join(members, rest);
    }
  }
  if (!rest.empty()) laws.push_back(*finder.find(rest, true));
  return laws;
}

}  // namespace peakmark::forecast

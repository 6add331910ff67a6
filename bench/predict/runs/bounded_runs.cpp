#include "predict/runs/bounded_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/results_file.hpp"
#include "predict/series.hpp"
#include "runner/profile_trimming.hpp"
#include "runner/small_processes.hpp"

namespace peakmark::forecast {
namespace {

constexpr std::size_t kMostRunsBytes = 9 << 20;
constexpr std::size_t kMostStacks = 16384;
/// Of processes, phases, failed requests and points in time, for each stack that is kept.
constexpr std::size_t kRowsPerStack = 8;

/// For each of a run's stacks, its place among those of its series: 0 matters most.
using Ranks = std::vector<std::size_t>;

/// Its bytes, if it went on to grow twice more as it did across the runs.
double later_bytes(const std::vector<double>& by_run) {
  std::set<double> levels(by_run.begin(), by_run.end());
  levels.erase(0);
  if (levels.empty()) return 0;
  const double most = *levels.rbegin();
  const bool grows = levels.size() >= 3 && by_run.back() == most;
  const double growth = grows ? most / *levels.begin() : 1;
  return most * growth * growth;
}

/// A stack is kept in all the runs of a series or in none, or it would seem to come and go.
void rank_stacks(const Series& series, std::map<const CaseResult*, Ranks>& ranks) {
  std::vector<const StackTable*> tables;
  for (const Series::Run& run : series.runs) tables.push_back(&run.result->profile.stacks);
  const SiteNames names(tables);
  // A shared mapping has a holder and no site. Pages vary by chance, which a sum would let hide a
  // site's growth.
  struct ByRun {
    std::vector<double> requested;
    std::vector<double> resident;
  };
  const ByRun blank{std::vector<double>(tables.size()), std::vector<double>(tables.size())};
  std::map<SiteKey, ByRun> bytes;
  for (std::size_t run = 0; run < tables.size(); ++run) {
    const auto of = [&](StackId stack) -> ByRun& {
      return bytes.try_emplace(names.key_of(run, stack), blank).first->second;
    };
    const Profile& profile = series.runs[run].result->profile;
    for (const Process& process : profile.processes) {
      for (const Site& site : process.sites) {
        of(site.stack).requested[run] += static_cast<double>(site.highest_bytes);
      }
    }
    for (const FootprintHolder& holder : profile.holders) {
      of(holder.stack).resident[run] += static_cast<double>(holder.bytes);
    }
  }
  std::vector<std::pair<double, SiteKey>> order;
  order.reserve(bytes.size());
  for (const auto& [key, by_run] : bytes) {
    order.emplace_back(-std::max(later_bytes(by_run.requested), later_bytes(by_run.resident)), key);
  }
  std::ranges::sort(order);
  std::map<SiteKey, std::size_t> places;
  for (const auto& [weight, key] : order) places.emplace(key, places.size());
  for (std::size_t run = 0; run < tables.size(); ++run) {
    Ranks& own = ranks[series.runs[run].result];
    for (StackId stack = 0; stack < tables[run]->nodes.size(); ++stack) {
      const auto place = places.find(names.key_of(run, stack));
      own.push_back(place == places.end() ? kMostStacks : place->second);
    }
  }
}

/// Its peak is where most of the members' bytes were at their highest together.
Site joined_site(const std::vector<Site>& members) {
  Site sum{members[0].memory};
  std::map<std::int64_t, std::int64_t> changes;
  std::map<std::int64_t, std::int64_t> totals;
  Lifetime joint{.first_tick = std::numeric_limits<std::int64_t>::max()};
  for (const Site& site : members) {
    sum.add(site);
    if (!site.lifetime) continue;
    changes[site.lifetime->peak_tick] += site.highest_bytes;
    changes[site.lifetime->fall_tick] -= site.highest_bytes;
    totals[site.lifetime->peak_tick] = site.lifetime->total_bytes;
    joint.first_tick = std::min(joint.first_tick, site.lifetime->first_tick);
    joint.end_tick = std::max(joint.end_tick, site.lifetime->end_tick);
  }
  std::int64_t held = 0;
  std::int64_t most = 0;
  for (auto change = changes.begin(); change != changes.end(); ++change) {
    held += change->second;
    if (held <= most) continue;
    most = held;
    joint.peak_tick = change->first;
    joint.fall_tick = std::next(change)->first;
    joint.total_bytes = totals[change->first];
    sum.lifetime = joint;
  }
  sum.highest_bytes = std::max(sum.highest_bytes, most);
  return sum;
}

void fold_stacks(Profile& profile, const Ranks& ranks, std::size_t kept) {
  const auto is_folded = [&](StackId stack) {
    return stack >= ranks.size() || ranks[stack] >= kept;
  };
  for (Process& process : profile.processes) {
    std::map<Memory, std::vector<Site>> folded;
    std::erase_if(process.sites, [&](const Site& site) {
      if (is_folded(site.stack)) folded[site.memory].push_back(site);
      return is_folded(site.stack);
    });
    for (const auto& [memory, members] : folded) process.sites.push_back(joined_site(members));
  }
  fold_holders(profile.holders, [&](const FootprintHolder& holder) {
    return holder.stack != kNoStack && is_folded(holder.stack);
  });
  for (PhasePeak& peak : profile.phase_peaks) {
    std::erase_if(peak.holders, [&](const Holder& holder) { return is_folded(holder.stack); });
  }
}

void shorten_lists(CaseResult& result, std::size_t most) {
  const auto keep_last = [&](auto& rows) {
    if (rows.size() > most)
      rows.erase(rows.begin(), rows.end() - static_cast<std::ptrdiff_t>(most));
  };
  Profile& profile = result.profile;
  if (profile.processes.size() > most) {
    result.warn(fmt::format("Only the largest {} of its {} processes are saved.", most,
                            profile.processes.size()));
    take_small_processes(profile, most);
  }
  for (Process& process : profile.processes) keep_last(process.failed_allocations);
  keep_last(profile.phase_spans);
  keep_last(profile.phase_peaks);
  if (profile.timeline.size() > most) thin_timeline(profile, most);
}

std::size_t saved_bytes(const Results& runs) {
  std::size_t bytes = 0;
  write_results([&](std::string_view text) { bytes += text.size(); }, runs);
  return bytes;
}

}  // namespace

Results bounded_runs(const Results& runs, const Targets& targets) {
  if (saved_bytes(runs) <= kMostRunsBytes) return runs;
  std::map<const CaseResult*, Ranks> ranks;
  for (const Series& series : split_into_series(runs.cases, targets)) rank_stacks(series, ranks);
  for (std::size_t kept = kMostStacks / 2;; kept /= 2) {
    Results bounded = runs;
    for (std::size_t i = 0; i < runs.cases.size(); ++i) {
      CaseResult& result = bounded.cases[i];
      shorten_lists(result, kRowsPerStack * kept);
      fold_stacks(result.profile, ranks[&runs.cases[i]], kept);
      result.profile.drop_unused_stacks();
    }
    if (kept == 1 || saved_bytes(bounded) <= kMostRunsBytes) return bounded;
  }
}

}  // namespace peakmark::forecast

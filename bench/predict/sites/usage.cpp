#include "predict/sites/usage.hpp"

#include <algorithm>

namespace peakmark::forecast {
namespace {

void shift(Lifetime& lifetime, std::int64_t ticks) {
  for (std::int64_t* tick :
       {&lifetime.first_tick, &lifetime.peak_tick, &lifetime.fall_tick, &lifetime.end_tick}) {
    *tick += ticks;
  }
}

void measure_unexplained(std::vector<RunSite>& sites) {
  std::vector<Coverage::Stretch> at_highest;
  for (const RunSite& site : sites) {
    if (const auto& lifetime = site.usage.lifetime) {
      at_highest.push_back({lifetime->peak_tick, lifetime->fall_tick, site.usage.bytes});
    }
  }
  const Coverage full(at_highest);
  for (RunSite& site : sites) {
    if (const auto& lifetime = site.usage.lifetime) {
      site.unexplained_bytes =
          std::max(0.0, static_cast<double>(lifetime->total_bytes) - full.at(lifetime->peak_tick));
    }
  }
}

/// Finds the member's peak at which the members held most. Those that were alive but not at their
/// own peak get as much as the total leaves for them.
void find_joint_peak(std::span<const RunSite* const> members, Usage& joint) {
  std::vector<Coverage::Stretch> at_highest;
  std::vector<Coverage::Stretch> spans;
  Lifetime lifetime = *members[0]->usage.lifetime;
  for (const RunSite* member : members) {
    const Lifetime& own = *member->usage.lifetime;
    at_highest.push_back({own.peak_tick, own.fall_tick, member->usage.bytes});
    spans.push_back({own.first_tick, own.end_tick, member->usage.bytes});
    lifetime.first_tick = std::min(lifetime.first_tick, own.first_tick);
    lifetime.end_tick = std::max(lifetime.end_tick, own.end_tick);
  }
  const Coverage full(at_highest);
  const Coverage alive(spans);
  joint.bytes = 0;
  for (const RunSite* member : members) {
    const Lifetime& own = *member->usage.lifetime;
    const double bytes =
        std::min(alive.at(own.peak_tick), full.at(own.peak_tick) + member->unexplained_bytes);
    if (std::pair(bytes, own.total_bytes) < std::pair(joint.bytes, lifetime.total_bytes)) continue;
    joint.bytes = bytes;
    lifetime.peak_tick = own.peak_tick;
    lifetime.fall_tick = bytes > full.at(own.peak_tick) ? own.peak_tick + 1 : own.fall_tick;
    lifetime.total_bytes = own.total_bytes;
  }
  for (const RunSite* member : members) {
    if (!member->usage.is_full_at(lifetime.peak_tick)) continue;
    lifetime.fall_tick = std::min(lifetime.fall_tick, member->usage.lifetime->fall_tick);
  }
  joint.certain_bytes = std::max(joint.certain_bytes, full.at(lifetime.peak_tick));
  if (joint.certain_bytes > joint.bytes) {
    joint.bytes = joint.certain_bytes;
    lifetime.fall_tick =
        lifetime.peak_tick;  // It held more at the process's peak, whose tick is unknown.
  }
  joint.lifetime = lifetime;
}

}  // namespace

Coverage::Coverage(const std::vector<Stretch>& stretches) {
  for (const auto& [from_tick, to_tick, weight] : stretches) {
    sums_.emplace_back(from_tick, weight);
    sums_.emplace_back(to_tick, -weight);
  }
  std::ranges::sort(sums_);
  for (std::size_t i = 1; i < sums_.size(); ++i) sums_[i].second += sums_[i - 1].second;
}

double Coverage::at(std::int64_t tick) const {
  const auto after =
      std::ranges::upper_bound(sums_, tick, {}, &std::pair<std::int64_t, double>::first);
  return after == sums_.begin() ? 0 : std::prev(after)->second;
}

RunSites sites_of_run(const CaseResult& result, Memory memory, const SiteNames& names,
                      std::size_t table) {
  // No run has more, and a file that claims them must not overflow the sum over its processes.
  constexpr std::int64_t kMostTicks = std::int64_t{1} << 60;
  RunSites run{.has_stacks = result.profile.has_stacks};
  const Process* const largest = result.profile.largest_process(peak_metric(memory));
  double bytes_without_lifetime = 0;
  double all_bytes = 0;
  std::int64_t start_tick = 0;
  for (const Process& process : result.profile.processes) {
    std::int64_t end_tick = start_tick;
    for (const Site& site : process.sites) {
      if (site.memory != memory || site.highest_bytes <= 0) continue;
      const auto bytes = static_cast<double>(site.highest_bytes);
      Usage usage{bytes,
                  bytes,
                  &process == largest ? static_cast<double>(site.bytes_at_peak) : 0,
                  static_cast<double>(site.allocations),
                  static_cast<double>(site.allocated_bytes),
                  site.lifetime};
      if (usage.lifetime && usage.lifetime->end_tick < kMostTicks - start_tick) {
        shift(*usage.lifetime, start_tick);
        end_tick = std::max(end_tick, usage.lifetime->end_tick);
      } else {
        usage.lifetime.reset();
        bytes_without_lifetime += bytes;
      }
      all_bytes += bytes;
      run.sites.push_back({names.key_of(table, site.stack), usage});
    }
    start_tick = end_tick;
  }
  run.has_lifetimes = run.has_stacks && bytes_without_lifetime <= 0.001 * all_bytes;
  measure_unexplained(run.sites);
  return run;
}

Usage combined_usage(std::span<const RunSite* const> members) {
  if (members.size() == 1) return members[0]->usage;
  Usage joint;
  std::vector<const RunSite*> timed;
  double untimed_bytes = 0;
  for (const RunSite* member : members) {
    const Usage& own = member->usage;
    joint.certain_bytes = std::max(joint.certain_bytes, own.bytes);
    joint.bytes_at_peak += own.bytes_at_peak;
    joint.allocations += own.allocations;
    joint.allocated_bytes += own.allocated_bytes;
    if (own.lifetime) {
      timed.push_back(member);
    } else {
      untimed_bytes += own.bytes;
    }
  }
  joint.certain_bytes = std::max(joint.certain_bytes, joint.bytes_at_peak);
  if (!timed.empty()) find_joint_peak(timed, joint);
  joint.bytes += untimed_bytes;
  return joint;
}

}  // namespace peakmark::forecast

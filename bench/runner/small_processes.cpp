#include "runner/small_processes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace peakmark {
namespace {

/// They take about 2 MiB of a file.
constexpr std::size_t kMostListedProcesses = 2000;

/// As for the programs that one process runs in turn: a peak is that of the largest, with its
/// sites, and counts add up. One whose heap is unknown adds only to the number.
Process joined_process(const Profile& small) {
  Process joined{.command = {"(others)"},
                 .start_seconds = small.processes[0].start_seconds,
                 .count = static_cast<int>(small.processes.size())};
  const PerMemory<const Process*> largest = small.largest_processes();
  if (largest[Memory::heap] == nullptr)
    joined.unmeasured_reason = small.processes[0].unmeasured_reason;
  std::map<std::tuple<StackId, Memory, std::string>, Site> sums;
  for (const Process& process : small.processes) {
    if (process.unmeasured_reason != joined.unmeasured_reason) continue;
    combine(joined.metrics, process.metrics);
    for (Site site : process.sites) {
      if (&process != largest[site.memory]) site.bytes_at_peak = 0;
      const Site none{.memory = site.memory, .stack = site.stack, .thread = site.thread};
      Site& sum = sums.try_emplace({site.stack, site.memory, site.thread}, none).first->second;
      // What they left at their ends was never held at once.
      const std::int64_t highest_bytes = std::max(sum.highest_bytes, site.highest_bytes);
      sum.add(site);
      sum.highest_bytes = highest_bytes;
    }
  }
  for (auto& [identity, sum] : sums) joined.sites.push_back(std::move(sum));
  return joined;
}

}  // namespace

std::vector<Process> take_small_processes(Profile& profile, std::size_t most) {
  std::vector<Process>& processes = profile.processes;
  if (processes.size() <= most) return {};
  std::set<const Process*> needed{processes.data(), profile.largest_process(metric::kPeakRss)};
  for (const Process* largest : profile.largest_processes()) needed.insert(largest);
  std::vector<std::tuple<bool, bool, std::optional<double>>> ranks;
  ranks.reserve(processes.size());
  for (const Process& one : processes) {
    ranks.emplace_back(needed.contains(&one),
                       one.killed_by || !one.failed_allocations.empty() || !one.devices.empty(),
                       std::max(value_of(one.metrics, metric::kPeakRss),
                                value_of(one.metrics, metric::kPeakHeap)));
  }
  // A parent ranks with its highest descendant, and wins the tie, so the tree stays whole.
  const std::vector<std::size_t> parents = profile.parents();
  for (std::size_t place = ranks.size(); place-- > 0;)
    ranks[parents[place]] = std::max(ranks[parents[place]], ranks[place]);
  std::vector<std::size_t> places(processes.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(), [&](std::size_t place) { return ranks[place]; });
  std::vector<bool> is_kept(places.size());
  for (std::size_t rank = 0; rank < most; ++rank) is_kept[places[rank]] = true;

  std::vector<Process> small;
  for (std::size_t place = 0; Process & one : std::exchange(processes, {}))
    (is_kept[place++] ? processes : small).push_back(std::move(one));
  return small;
}

void join_small_processes(Profile& profile) {
  const Profile small{.processes = take_small_processes(profile, kMostListedProcesses)};
  if (small.processes.empty()) return;
  std::set<int> pids;
  for (const Process& process : profile.processes) pids.insert(process.pid);
  for (SiteTrack& track : profile.timelapse.tracks) {
    if (!pids.contains(track.pid)) track.pid = 0;
  }
  profile.timelapse.merge_same_tracks();
  profile.processes.push_back(joined_process(small));
}

}  // namespace peakmark

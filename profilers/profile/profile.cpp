#include "profile/profile.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace peakmark {
namespace {

/// The span of both, and the peak of the larger.
std::optional<Lifetime> merged_lifetime(const Site& site, const Site& other) {
  if (!site.lifetime || !other.lifetime) return std::nullopt;
  Lifetime merged = site.highest_bytes >= other.highest_bytes ? *site.lifetime : *other.lifetime;
  merged.first_tick = std::min(site.lifetime->first_tick, other.lifetime->first_tick);
  merged.end_tick = std::max(site.lifetime->end_tick, other.lifetime->end_tick);
  return merged;
}

auto identity_of(const Site& site) { return std::tie(site.stack, site.memory, site.thread); }

}  // namespace

void Site::add(const Site& other) {
  bytes_at_peak += other.bytes_at_peak;
  allocations += other.allocations;
  allocated_bytes += other.allocated_bytes;
  leaked_bytes += other.leaked_bytes;
  highest_bytes = std::max({highest_bytes, other.highest_bytes, bytes_at_peak, leaked_bytes});
  for (const auto figure : {&Site::resident_bytes, &Site::temporary_allocations}) {
    if (other.*figure) this->*figure = (this->*figure).value_or(0) + *(other.*figure);
  }
}

void merge_same_sites(std::vector<Site>& sites) {
  if (!std::ranges::is_sorted(sites, {}, identity_of)) std::ranges::sort(sites, {}, identity_of);
  std::size_t kept = 0;
  for (Site& site : sites) {
    if (kept != 0 && identity_of(sites[kept - 1]) == identity_of(site)) {
      sites[kept - 1].lifetime = merged_lifetime(sites[kept - 1], site);
      sites[kept - 1].add(site);
    } else if (Site& place = sites[kept++]; &place != &site) {
      place = std::move(site);
    }
  }
  sites.resize(kept);
}

std::int64_t PhasePeak::unlisted_bytes() const {
  std::int64_t left = bytes;
  for (const Holder& holder : holders) {
    if (holder.bytes < 0 || holder.bytes > left) return -1;
    left -= holder.bytes;
  }
  return left;
}

std::size_t Profile::process_count() const {
  std::size_t count = 0;
  for (const Process& process : processes) count += process.count;
  return count;
}

std::vector<std::size_t> Profile::parents() const {
  // Ids are reused, so a parent is the latest with that id to have started before.
  std::vector<std::size_t> parents;
  std::map<int, std::size_t> latest;
  for (const Process& process : processes) {
    const auto parent = latest.find(process.parent_pid);
    parents.push_back(parent == latest.end() ? parents.size() : parent->second);
    latest[process.pid] = parents.size() - 1;
  }
  return parents;
}

const Process* Profile::largest_process(std::string_view metric_name) const {
  const Process* largest = nullptr;
  std::optional<double> most;
  for (const Process& process : processes) {
    const std::optional<double> value = value_of(process.metrics, metric_name);
    if (value > most) {
      most = value;
      largest = &process;
    }
  }
  return largest;
}

PerMemory<const Process*> Profile::largest_processes() const {
  PerMemory<const Process*> largest{};
  for (const Memory memory : kMemories) largest[memory] = largest_process(peak_metric(memory));
  return largest;
}

void Profile::for_each_stack(const std::function<void(StackId&)>& visit) {
  const auto visit_all = [&](auto& items) {
    for (auto& item : items) visit(item.stack);
  };
  for (Process& process : processes) {
    visit_all(process.sites);
    visit_all(process.failed_allocations);
    for (FailedAllocation& failure : process.failed_allocations) visit_all(failure.holders);
  }
  for (PhasePeak& peak : phase_peaks) visit_all(peak.holders);
  visit_all(holders);
  if (loop) visit_all(loop->sites);
  visit_all(timelapse.tracks);
}

void Profile::drop_unused_stacks() {
  StackTable whole = std::exchange(stacks, {});
  // Each is kNoStack until it is found to be used, and in the end its new index.
  std::vector<StackId> nodes(whole.nodes.size(), kNoStack);
  std::vector<std::uint32_t> frames(whole.frames.size(), kNoStack);
  for_each_stack([&](StackId stack) {
    for (; stack != kNoStack && nodes[stack] == kNoStack; stack = whole.nodes[stack].caller) {
      nodes[stack] = frames[whole.nodes[stack].frame] = 0;
    }
  });
  for (std::size_t old = 0; old < frames.size(); ++old) {
    if (frames[old] == kNoStack) continue;
    frames[old] = static_cast<std::uint32_t>(stacks.frames.size());
    stacks.frames.push_back(std::move(whole.frames[old]));
  }
  const auto moved = [&](StackId stack) { return stack == kNoStack ? stack : nodes[stack]; };
  for (std::size_t old = 0; old < nodes.size(); ++old) {
    if (nodes[old] == kNoStack) continue;
    nodes[old] = static_cast<StackId>(stacks.nodes.size());
    stacks.nodes.push_back({frames[whole.nodes[old].frame], moved(whole.nodes[old].caller)});
  }
  for_each_stack([&](StackId& stack) { stack = moved(stack); });
}

}  // namespace peakmark

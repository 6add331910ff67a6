#include "capture/watch/oom_watch.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace peakmark {

namespace {

std::int64_t machine_bytes() { return sysconf(_SC_PHYS_PAGES) * getpagesize(); }

}  // namespace

OomWatch::OomWatch() { follow(getpid()); }

void OomWatch::follow(int pid) {
  const std::vector<MemoryGroup> above = memory_groups_of(pid);
  const auto is_it = [&](const Group& known) { return known.own.folder == above[0].folder; };
  if (above.empty() || std::ranges::any_of(groups_, is_it)) return;
  Group& group =
      groups_.emplace_back(Group{above[0], above[0].oom_kills(), {}, above.back().is_root()});
  for (const MemoryGroup& one : above) {
    if (const auto bytes = one.limit_bytes())
      group.limits.push_back({one, *bytes, one.limit_hits()});
  }
  std::ranges::stable_sort(group.limits, {}, &Limit::bytes);
}

/// Where a group has no count, or has been removed since, the machine's must do.
std::optional<OutOfMemory> OomWatch::check(Group& group, bool has_machine_killed,
                                           bool was_machine_full) {
  const std::optional<std::int64_t> before = std::exchange(group.kills, group.own.oom_kills());
  if (group.kills ? group.kills <= before : !has_machine_killed) return std::nullopt;
  for (Limit& limit : group.limits) {
    const std::optional<std::int64_t> hits = std::exchange(limit.hits, limit.group.limit_hits());
    // Version 1 also counts the times that it made room by dropping cached files.
    const bool is_telling = limit.group.is_version_2 || !was_machine_full;
    if (is_telling && (limit.hits ? limit.hits > hits : hits.has_value())) {
      return OutOfMemory{LimitOwner::container, limit.group.limit_bytes().value_or(limit.bytes)};
    }
  }
  if (!group.has_root && !was_machine_full) return OutOfMemory();
  return OutOfMemory{LimitOwner::machine, machine_bytes()};
}

std::optional<OutOfMemory> OomWatch::check(const std::optional<MachineCounters>& machine) {
  const std::optional<MachineCounters> before = std::exchange(machine_, machine);
  const bool has_killed = machine && before && machine->oom_kills > before->oom_kills;
  if (machine && !has_killed) return std::nullopt;
  const bool was_full = before && before->available_bytes < machine_bytes() / 20;
  std::optional<OutOfMemory> found;
  // A group that the job has moved to comes later, and says more.
  for (Group& group : groups_) {
    if (const std::optional<OutOfMemory> kill = check(group, has_killed, was_full)) found = kill;
  }
  return groups_.empty() && has_killed ? OutOfMemory() : found;
}

}  // namespace peakmark

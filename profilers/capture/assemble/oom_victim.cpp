#include <sys/wait.h>

#include <algorithm>

#include "capture/assemble/assemble.hpp"

namespace peakmark {
namespace {

bool died_of_sigkill(int pid, const Evidence& evidence, const Profile& profile) {
  const auto is_orphan = [&](const spawn::Report& end) {
    return end.pid == pid && end.time_ns < evidence.ending_ns && WIFSIGNALED(end.status) &&
           WTERMSIG(end.status) == SIGKILL;
  };
  const auto is_child = [&](const Process& one) {
    return one.pid == pid && one.killed_by == SIGKILL;
  };
  return std::ranges::any_of(evidence.ended, is_orphan) ||
         std::ranges::any_of(profile.processes, is_child);
}

/// Only a parent learns how its child ended, and one with no probe does not tell. The kernel kills
/// a large process, so this one must have been, and have vanished just then, in a job that held
/// much of the limit. Otherwise another job in the same cgroup is the likelier victim.
bool seems_killed_unseen(const SampledProcess& process, const OomKill& kill,
                         const Evidence& evidence) {
  const auto tells_its_end = [&](const Image& image) {
    const auto is_its_death = [&](const record::Signal& signal) {
      return signal.pid == process.pid && signal.was_sent == 0;
    };
    return (image.header.pid == process.pid && image.has(record::kExited)) ||
           std::ranges::any_of(image.signals, is_its_death);
  };
  return kill.facts.limit_bytes && kill.footprint_bytes > *kill.facts.limit_bytes / 2 &&
         process.last_held_bytes >= kill.largest_bytes / 2 &&
         process.last_seen_ns < kill.until_ns + kSecondNs / 10 &&
         std::ranges::none_of(evidence.records.images, tells_its_end) &&
         std::ranges::count(evidence.ended, process.pid, &spawn::Report::pid) == 0;
}

}  // namespace

std::optional<OutOfMemory> find_oom_victim(const Evidence& evidence, const Profile& profile) {
  // The kernel counts the kill first, and the process then takes a moment to die.
  constexpr std::int64_t kDyingNs = kSecondNs;
  if (evidence.samples.oom_kills.empty()) return std::nullopt;
  std::vector<SampledProcess> candidates = evidence.samples.processes;
  for (const Process& process : profile.processes) {
    // It may have come and gone between two samples.
    const auto start_ns =
        evidence.start.time_ns + static_cast<std::int64_t>(process.start_seconds * kSecondNs);
    if (process.killed_by != SIGKILL ||
        std::ranges::count(candidates, process.pid, &SampledProcess::pid) != 0)
      continue;
    candidates.push_back({.pid = process.pid, .first_seen_ns = start_ns});
  }
  for (const OomKill& kill : evidence.samples.oom_kills) {
    const SampledProcess* victim = nullptr;
    std::pair<bool, std::int64_t> rank;
    for (const SampledProcess& process : candidates) {
      const std::int64_t seen_ns = std::max(process.first_seen_ns, process.last_seen_ns);
      if (seen_ns < kill.since_ns - (kill.until_ns - kill.since_ns) - kDyingNs / 10 ||
          seen_ns > kill.until_ns + kDyingNs) {
        continue;
      }
      const bool is_sure = died_of_sigkill(process.pid, evidence, profile);
      if (!is_sure && !seems_killed_unseen(process, kill, evidence)) continue;
      if (victim != nullptr && std::pair(is_sure, process.last_held_bytes) <= rank) continue;
      victim = &process;
      rank = {is_sure, process.last_held_bytes};
    }
    if (victim == nullptr) continue;
    OutOfMemory found = kill.facts;
    found.pid = victim->pid;
    found.program = victim->short_name;
    found.is_the_command = victim->pid == evidence.start.pid;
    return found;
  }
  return std::nullopt;
}

}  // namespace peakmark

#include <fmt/format.h>
#include <unistd.h>

#include <peakmark/size.hpp>

#include "base/cgroups.hpp"
#include "base/proc_files.hpp"
#include "doctor/findings.hpp"

namespace peakmark::doctor {
namespace {

Finding check_footprint() {
  if (kernel_splits_rss()) return {"footprint", State::found, "the kernel gives what it needs"};
  return {"footprint", State::missing,
          "This kernel or sandbox (such as gVisor) gives only the whole RSS of a process",
          "Go by the heap and the RSS, or measure outside the sandbox."};
}

Finding check_limit(const std::vector<MemoryGroup>& groups) {
  constexpr const char* kName = "memory limit";
  const std::int64_t machine_bytes = sysconf(_SC_PHYS_PAGES) * getpagesize();
  const std::optional<std::int64_t> lowest = container_limit_bytes();
  const auto group = std::ranges::find(groups, lowest, &MemoryGroup::limit_bytes);
  if (lowest && group != groups.end()) {
    return {kName, State::found,
            fmt::format("{}, set in {}; the machine has {}", format_size(*lowest),
                        group->folder.lexically_normal().string(), format_size(machine_bytes))};
  }
  if (!groups.empty() && groups.back().is_root()) {
    return {kName, State::found, "none but the machine's " + format_size(machine_bytes)};
  }
  return {kName, State::missing,
          groups.empty() ? "No memory cgroup can be read in /sys/fs/cgroup"
                         : "This container shows none, but one may be set outside it",
          "If the job has a limit, give it as --limit-footprint to see what fills it."};
}

Finding check_kill_count(const std::vector<MemoryGroup>& groups) {
  constexpr const char* kName = "OOM kills";
  if (!groups.empty() && groups[0].oom_kills()) {
    return {kName, State::found, "told from other kills by this cgroup's own count"};
  }
  if (machine_counters()) {
    return {kName, State::found, "told from other kills by the machine's count"};
  }
  return {kName, State::missing, "The kernel shows no count of them, so each is a plain SIGKILL",
          "Give the job's limit as --limit-footprint, so that peakmark ends it and says why."};
}

}  // namespace

Findings check_container() {
  const std::vector<MemoryGroup> groups = memory_groups_of(getpid());
  return {check_footprint(), check_limit(groups), check_kill_count(groups)};
}

}  // namespace peakmark::doctor

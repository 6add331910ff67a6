#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/cgroups.hpp"
#include "base/proc_files.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

/// The kernel has killed something for lack of memory in a cgroup of the job's, between two
/// samples.
struct OomKill {
  std::int64_t since_ns = 0;
  std::int64_t until_ns = 0;
  std::int64_t footprint_bytes = 0;  ///< The job's, at the sample before.
  std::int64_t largest_bytes = 0;    ///< Of its largest process then.
  OutOfMemory facts;                 ///< All but the process.
};

/// Follows the kernel's counts of its kills.
class OomWatch {
 public:
  /// It starts with peakmark's own cgroup.
  OomWatch();

  /// For a process that may have moved to another cgroup.
  void follow(int pid);
  /// Call at every sample. Gives the limit that was reached, if there has been a kill since the
  /// last.
  std::optional<OutOfMemory> check(const std::optional<MachineCounters>& machine);

 private:
  struct Limit {
    MemoryGroup group;
    std::int64_t bytes;
    std::optional<std::int64_t> hits;
  };
  struct Group {
    MemoryGroup own;
    std::optional<std::int64_t> kills;
    std::vector<Limit> limits;  ///< Its own and those above it, lowest first.
    bool has_root = false;
  };

  static std::optional<OutOfMemory> check(Group& group, bool has_machine_killed,
                                          bool was_machine_full);

  std::vector<Group> groups_;
  std::optional<MachineCounters> machine_ = machine_counters();
};

}  // namespace peakmark

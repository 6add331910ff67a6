// What /proc says of a process. Each gives nothing if the process has ended, or may not be read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

struct Lineage {
  int parent_pid = 0;
  bool is_fresh_fork = false;  ///< It has not called exec.
};

/// From counters, so it costs the same for any size.
struct ResidentMemory {
  std::int64_t anon_bytes = 0;  ///< With reserved huge pages, which the kernel's RSS leaves out.
  std::int64_t file_bytes = 0;  ///< With shared memory.
  std::int64_t mark_bytes = 0;  ///< The high-water mark of this image.
  std::int64_t virtual_bytes = 0;
  std::int64_t huge_bytes = 0;
  std::int64_t shmem_bytes = 0;
  std::int64_t swap_bytes = 0;
  std::int64_t page_table_bytes = 0;
  std::int64_t threads = 0;
  int thread_id = 0;  ///< Whose folder in /proc has the memory: the first thread may have ended.

  /// What the mark is the highest of.
  [[nodiscard]] std::int64_t rss_bytes() const { return anon_bytes - huge_bytes + file_bytes; }
};

/// What comes off a process's resident memory when a page that others share is divided among them.
struct SharedAway {
  std::int64_t anon_bytes = 0;
  std::int64_t file_bytes = 0;
  std::int64_t swap_bytes = 0;
  std::int64_t huge_bytes = 0;  ///< All its shared huge pages: the kernel does not divide these.
  std::int64_t lazy_bytes = 0;  ///< Given back with MADV_FREE, and still resident.
  std::int64_t all_anon_bytes = 0;  ///< Before any of that comes off.
};

/// The whole machine's, from /proc/vmstat. They only tell when a closer look is worth its cost.
struct MachineCounters {
  std::int64_t available_bytes = 0;  ///< Free, or in the page cache.
  std::int64_t shmem_bytes = 0;
  std::int64_t lazily_freed_bytes = 0;  ///< Ever.
  std::int64_t oom_kills = 0;
};

[[nodiscard]] std::string read_proc_file(int pid, std::string_view name);
/// The figure after a label in a text such as /proc/PID/status, which counts in KiB.
[[nodiscard]] std::optional<std::int64_t> bytes_after(std::string_view label,
                                                      std::string_view text);

/// The id that the kernel gave out last.
[[nodiscard]] std::string newest_pid();
/// Ascending.
[[nodiscard]] std::vector<int> all_pids();
[[nodiscard]] std::vector<int> open_descriptors(int pid);
[[nodiscard]] std::optional<Lineage> lineage_of(int pid);
[[nodiscard]] std::optional<ResidentMemory> resident_memory_of(int pid);
/// gVisor gives only a process's whole RSS, and so no ResidentMemory and no footprint.
[[nodiscard]] bool kernel_splits_rss();
[[nodiscard]] std::optional<std::int64_t> whole_rss_of(int pid);
[[nodiscard]] std::optional<std::int64_t> minor_faults_of(int pid);
/// The id by which a process knows itself, which differs in a PID namespace.
[[nodiscard]] int own_pid_of(int pid);
/// Walks the page tables under the lock of the mappings, so its cost grows with the process.
[[nodiscard]] std::optional<SharedAway> shared_away_of(int pid);
[[nodiscard]] std::optional<MachineCounters> machine_counters();
/// The start of its program's file name.
[[nodiscard]] std::string short_name_of(int pid);

/// Splits arguments that each end in a zero byte.
[[nodiscard]] std::vector<std::string> split_command(std::string_view text);

}  // namespace peakmark

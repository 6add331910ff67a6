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

struct ResidentMemory {
  std::int64_t anon_bytes = 0;  ///< With reserved huge pages, which the kernel's RSS leaves out.
  std::int64_t file_bytes = 0;  ///< With shared memory.
  std::int64_t mark_bytes = 0;  ///< The high-water mark of this image.
  std::int64_t virtual_bytes = 0;
};

struct ProportionalMemory {
  std::int64_t pss_bytes = 0;
  std::int64_t shared_away_bytes = 0;  ///< RSS less PSS.
  std::int64_t shared_huge_bytes = 0;  ///< In neither: the kernel does not divide these.
};

[[nodiscard]] std::string read_proc_file(int pid, std::string_view name);
/// The figure after a label in a text such as /proc/PID/status, which counts in KiB.
[[nodiscard]] std::optional<std::int64_t> bytes_after(std::string_view label,
                                                      std::string_view text);

/// The id that the kernel gave out last.
[[nodiscard]] std::string newest_pid();
/// Ascending.
[[nodiscard]] std::vector<int> all_pids();
/// peakmark's own.
[[nodiscard]] std::vector<int> open_descriptors();
[[nodiscard]] std::optional<Lineage> lineage_of(int pid);
[[nodiscard]] std::optional<ResidentMemory> resident_memory_of(int pid);
/// The id by which a process knows itself, which differs in a PID namespace.
[[nodiscard]] int own_pid_of(int pid);
/// Walks the page tables, so its cost grows with the process.
[[nodiscard]] std::optional<ProportionalMemory> proportional_memory_of(int pid);

/// Splits arguments that each end in a zero byte.
[[nodiscard]] std::vector<std::string> split_command(std::string_view text);

}  // namespace peakmark

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace peakmark {

/// A memory cgroup of either version. A figure is empty if it cannot be read.
struct MemoryGroup {
  std::filesystem::path folder;
  bool is_version_2 = true;

  /// Also empty if there is none.
  [[nodiscard]] std::optional<std::int64_t> limit_bytes() const;
  /// How often it has run out of room.
  [[nodiscard]] std::optional<std::int64_t> limit_hits() const;
  /// How many of its processes the kernel has killed for lack of memory, at whichever limit.
  [[nodiscard]] std::optional<std::int64_t> oom_kills() const;
  /// Whether it is the machine's own, so that no limit above it is hidden.
  [[nodiscard]] bool is_root() const;
};

/// A process's group, and then those above it that can be seen from here.
[[nodiscard]] std::vector<MemoryGroup> memory_groups_of(int pid);

/// The lowest of those of peakmark's own groups.
[[nodiscard]] std::optional<std::int64_t> container_limit_bytes();

}  // namespace peakmark

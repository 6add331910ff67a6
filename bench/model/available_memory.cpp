#include "model/available_memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <peakmark/size.hpp>

#include "base/cgroups.hpp"
#include "base/errors.hpp"
#include "base/proc_files.hpp"
#include "base/text.hpp"

namespace peakmark {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

std::int64_t free_on_machine() {
  const std::string text = bytes_of_file("/proc/meminfo");
  const std::optional<std::int64_t> available = bytes_after("MemAvailable:", text);
  return available ? *available + bytes_after("SwapFree:", text).value_or(0) : kUnlimited;
}

std::int64_t own_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, kUnlimited));
}

/// What the group holds that the kernel cannot take back, unlike its page cache.
std::int64_t held_by(const MemoryGroup& group) {
  const std::string anonymous = group.is_version_2 ? "anon" : "total_rss";
  const std::string shared = group.is_version_2 ? "shmem" : "total_shmem";
  std::ifstream lines(group.folder / "memory.stat");
  std::int64_t held = 0;
  std::int64_t bytes = 0;
  for (std::string name; lines >> name >> bytes;) {
    if (name == anonymous || name == shared) held += bytes;
  }
  return held;
}

}  // namespace

std::int64_t available_bytes() {
  std::int64_t left =
      bytes_after("MemAvailable:", bytes_of_file("/proc/meminfo")).value_or(kUnlimited);
  for (const MemoryGroup& group : memory_groups_of(getpid())) {
    if (const auto limit = group.limit_bytes()) left = std::min(left, *limit - held_by(group));
  }
  return std::max<std::int64_t>(left, 0);
}

void check_fits_in_memory(std::string_view file_name, std::size_t needed_bytes) {
  constexpr std::size_t kTrivialBytes = 4 << 20;
  if (needed_bytes < kTrivialBytes) return;
  const ResidentMemory own = resident_memory_of(getpid()).value_or(ResidentMemory());
  const std::int64_t left =
      std::min({free_on_machine(), container_limit_bytes().value_or(kUnlimited) - own.anon_bytes,
                own_limit(RLIMIT_DATA) - own.anon_bytes, own_limit(RLIMIT_AS) - own.virtual_bytes});
  const auto needed = static_cast<std::int64_t>(needed_bytes);
  if (needed <= left) return;
  throw InputError(fmt::format(
      "{} is too large for the memory here: reading it takes at least {} more, and {} is left. "
      "Open it where there is more, or measure fewer cases to a file.",
      file_name, format_size(needed), format_size(std::max<std::int64_t>(left, 0))));
}

}  // namespace peakmark

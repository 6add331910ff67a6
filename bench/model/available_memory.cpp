#include "model/available_memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <peakmark/size.hpp>
#include <sstream>

#include "base/errors.hpp"
#include "base/proc_files.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

std::int64_t free_on_machine() {
  std::ostringstream text;
  text << std::ifstream("/proc/meminfo").rdbuf();
  const std::optional<std::int64_t> available = bytes_after("MemAvailable:", text.str());
  return available ? *available + bytes_after("SwapFree:", text.str()).value_or(0) : kUnlimited;
}

/// The lowest of this cgroup's and those above it, in either version.
std::int64_t container_limit() {
  std::int64_t lowest = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const fs::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const char* const file = is_unified ? "memory.max" : "memory.limit_in_bytes";
    for (fs::path group = line.substr(line.find(":/") + 2);; group = group.parent_path()) {
      std::int64_t limit = 0;
      if (std::ifstream(root / group / file) >> limit) lowest = std::min(lowest, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return lowest;
}

std::int64_t own_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, kUnlimited));
}

}  // namespace

void check_fits_in_memory(std::string_view file_name, std::size_t needed_bytes) {
  constexpr std::size_t kTrivialBytes = 4 << 20;
  if (needed_bytes < kTrivialBytes) return;
  const ResidentMemory own = resident_memory_of(getpid()).value_or(ResidentMemory());
  const std::int64_t left =
      std::min({free_on_machine(), container_limit() - own.anon_bytes,
                own_limit(RLIMIT_DATA) - own.anon_bytes, own_limit(RLIMIT_AS) - own.virtual_bytes});
  const auto needed = static_cast<std::int64_t>(needed_bytes);
  if (needed <= left) return;
  throw InputError(fmt::format(
      "{} is too large for the memory here: reading it takes at least {} more, and {} is left. "
      "Open it where there is more, or measure fewer cases to a file.",
      file_name, format_size(needed), format_size(std::max<std::int64_t>(left, 0))));
}

}  // namespace peakmark

#include "base/cgroups.hpp"

#include <unistd.h>

#include "base/proc_files.hpp"
#include "base/text.hpp"
#include "parsers/proc_text.hpp"

namespace peakmark {
namespace {

std::optional<std::int64_t> figure_of(const MemoryGroup& group, const char* file,
                                      std::string_view label = "") {
  return number_after(label, bytes_of_file(group.folder / file));
}

bool has_file(const MemoryGroup& group, const char* file) {
  return access((group.folder / file).c_str(), F_OK) == 0;
}

}  // namespace

std::optional<std::int64_t> MemoryGroup::limit_bytes() const {
  constexpr std::int64_t kAsGoodAsNone = 1LL << 62;
  const auto bytes = figure_of(*this, is_version_2 ? "memory.max" : "memory.limit_in_bytes");
  return bytes < kAsGoodAsNone ? bytes : std::nullopt;
}

std::optional<std::int64_t> MemoryGroup::limit_hits() const {
  if (is_version_2) return figure_of(*this, "memory.events", "\noom ");
  // With a limit on memory and swap together, as Docker sets, only that one counts its hits.
  const std::optional<std::int64_t> hits = figure_of(*this, "memory.failcnt");
  return hits ? std::optional(*hits + figure_of(*this, "memory.memsw.failcnt").value_or(0)) : hits;
}

std::optional<std::int64_t> MemoryGroup::oom_kills() const {
  return figure_of(*this, is_version_2 ? "memory.events" : "memory.oom_control", "\noom_kill ");
}

bool MemoryGroup::is_root() const {
  return is_version_2 ? !has_file(*this, "cgroup.type") : has_file(*this, "release_agent");
}

std::vector<MemoryGroup> memory_groups_of(int pid) {
  std::vector<MemoryGroup> groups;
  // A controller that is in a hierarchy of version 1 is not in the other, which is listed last.
  for (const std::string& line : split_at("\n", read_proc_file(pid, "cgroup"))) {
    const bool is_version_2 = line.starts_with("0::");
    if (!groups.empty() || (!is_version_2 && line.find(":memory:") == std::string::npos)) continue;
    const std::filesystem::path root = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    // A container may have only the end of the path mounted.
    for (std::filesystem::path name = line.substr(line.find(":/") + 2);;
         name = name.parent_path()) {
      const MemoryGroup group{root / name, is_version_2};
      if (has_file(group, "memory.stat")) groups.push_back(group);
      if (!name.has_relative_path()) break;
    }
  }
  return groups;
}

std::optional<std::int64_t> container_limit_bytes() {
  std::optional<std::int64_t> lowest;
  for (const MemoryGroup& group : memory_groups_of(getpid())) {
    const std::optional<std::int64_t> limit = group.limit_bytes();
    if (limit && (!lowest || limit < lowest)) lowest = limit;
  }
  return lowest;
}

}  // namespace peakmark

#include "base/proc_files.hpp"

#include <dirent.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "parsers/proc_text.hpp"

namespace peakmark {
namespace {

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  DIR* const listing = opendir(folder.c_str());
  if (listing == nullptr) return numbers;
  while (const dirent* const entry = readdir(listing)) {
    if (const auto number = number_after("", entry->d_name))
      numbers.push_back(static_cast<int>(*number));
  }
  closedir(listing);
  std::ranges::sort(numbers);
  return numbers;
}

std::optional<ResidentMemory> parse_status(std::string_view text) {
  const std::optional<std::int64_t> anon = bytes_after("\nRssAnon:", text);
  if (!anon) return std::nullopt;
  const auto bytes = [text](std::string_view label) {
    return bytes_after(label, text).value_or(0);
  };
  return ResidentMemory{.anon_bytes = *anon + bytes("\nHugetlbPages:"),
                        .file_bytes = bytes("\nRssFile:") + bytes("\nRssShmem:"),
                        .mark_bytes = bytes("\nVmHWM:"),
                        .virtual_bytes = bytes("\nVmSize:")};
}

}  // namespace

std::string read_proc_file(int pid, std::string_view name) {
  return bytes_of_file(fmt::format("/proc/{}/{}", pid, name));
}

std::string newest_pid() {
  const std::string load = bytes_of_file("/proc/loadavg");
  return load.substr(load.rfind(' ') + 1);
}

std::optional<std::int64_t> bytes_after(std::string_view label, std::string_view text) {
  const std::optional<std::int64_t> kibibytes = number_after(label, text);
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

std::vector<int> all_pids() { return numbers_in("/proc"); }

std::vector<int> open_descriptors() { return numbers_in("/proc/self/fd"); }

std::optional<Lineage> lineage_of(int pid) {
  constexpr unsigned kForkedWithoutExec = 0x40;
  const std::string text = read_proc_file(pid, "stat");
  // The name before it may hold any character.
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  std::string skipped;
  Lineage lineage;
  unsigned flags = 0;
  fields >> skipped >> lineage.parent_pid >> skipped >> skipped >> skipped >> skipped >> flags;
  lineage.is_fresh_fork = (flags & kForkedWithoutExec) != 0;
  return fields ? std::optional(lineage) : std::nullopt;
}

std::optional<ResidentMemory> resident_memory_of(int pid) {
  const std::string status = read_proc_file(pid, "status");
  std::optional<ResidentMemory> memory = parse_status(status);
  if (memory || status.empty() || status.find("\nThreads:\t1\n") != std::string::npos)
    return memory;
  // The main thread has ended before the others.
  const std::vector<int> threads = numbers_in(fmt::format("/proc/{}/task", pid));
  return threads.empty() ? std::nullopt : parse_status(read_proc_file(threads.back(), "status"));
}

int own_pid_of(int pid) {
  return static_cast<int>(innermost_pid(read_proc_file(pid, "status")).value_or(pid));
}

std::optional<ProportionalMemory> proportional_memory_of(int pid) {
  const std::string text = read_proc_file(pid, "smaps_rollup");
  const std::optional<std::int64_t> pss = bytes_after("\nPss:", text);
  if (!pss) return std::nullopt;
  const auto bytes = [&](std::string_view label) { return bytes_after(label, text).value_or(0); };
  return ProportionalMemory{.pss_bytes = *pss + bytes("\nPrivate_Hugetlb:"),
                            .shared_away_bytes = bytes_after("\nRss:", text).value_or(*pss) - *pss,
                            .shared_huge_bytes = bytes("\nShared_Hugetlb:")};
}

std::vector<std::string> split_command(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  return text.empty() ? std::vector<std::string>() : split_at({"\0", 1}, text);
}

}  // namespace peakmark

#include "base/proc_files.hpp"

#include <dirent.h>
#include <fmt/format.h>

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
  const std::int64_t huge_bytes = bytes("\nHugetlbPages:");
  const std::int64_t shmem_bytes = bytes("\nRssShmem:");
  return ResidentMemory{.anon_bytes = *anon + huge_bytes,
                        .file_bytes = bytes("\nRssFile:") + shmem_bytes,
                        .mark_bytes = bytes("\nVmHWM:"),
                        .virtual_bytes = bytes("\nVmSize:"),
                        .huge_bytes = huge_bytes,
                        .shmem_bytes = shmem_bytes,
                        .swap_bytes = bytes("\nVmSwap:"),
                        .page_table_bytes = bytes("\nVmPTE:"),
                        .threads = number_after("\nThreads:", text).value_or(1)};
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

std::vector<int> open_descriptors(int pid) { return numbers_in(fmt::format("/proc/{}/fd", pid)); }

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

std::optional<std::int64_t> minor_faults_of(int pid) {
  const std::string text = read_proc_file(pid, "stat");
  const std::vector<std::string> fields = split_at(" ", text.substr(text.rfind(')') + 1, 128));
  constexpr std::size_t kMinorFaults = 8;
  return fields.size() > kMinorFaults ? number_after("", fields[kMinorFaults]) : std::nullopt;
}

std::optional<ResidentMemory> resident_memory_of(int pid) {
  const std::string status = read_proc_file(pid, "status");
  std::optional<ResidentMemory> memory = parse_status(status);
  int thread_id = pid;
  if (!memory && !status.empty() && status.find("\nThreads:\t1\n") == std::string::npos) {
    const std::vector<int> threads = numbers_in(fmt::format("/proc/{}/task", pid));
    if (!threads.empty())
      memory = parse_status(read_proc_file(thread_id = threads.back(), "status"));
  }
  if (memory) memory->thread_id = thread_id;
  return memory;
}

bool kernel_splits_rss() {
  static const bool does = parse_status(bytes_of_file("/proc/self/status")).has_value();
  return does;
}

std::optional<std::int64_t> whole_rss_of(int pid) {
  return bytes_after("\nVmRSS:", read_proc_file(pid, "status"));
}

int own_pid_of(int pid) {
  return static_cast<int>(innermost_pid(read_proc_file(pid, "status")).value_or(pid));
}

std::optional<SharedAway> shared_away_of(int pid) {
  const std::string text = read_proc_file(pid, "smaps_rollup");
  const std::optional<std::int64_t> pss = bytes_after("\nPss:", text);
  if (!pss) return std::nullopt;
  const auto bytes = [&](std::string_view label) { return bytes_after(label, text).value_or(0); };
  const std::int64_t all = bytes("\nRss:") - *pss;
  const std::int64_t anon = bytes("\nAnonymous:");
  // Before Linux 5.3 the parts are not given, and files are taken to be shared by all.
  const std::int64_t anon_pss = bytes_after("\nPss_Anon:", text).value_or(std::min(anon, *pss));
  return SharedAway{.anon_bytes = anon - anon_pss,
                    .file_bytes = all - (anon - anon_pss),
                    .swap_bytes = bytes("\nSwap:") - bytes("\nSwapPss:"),
                    .huge_bytes = bytes("\nShared_Hugetlb:"),
                    .lazy_bytes = bytes("\nLazyFree:"),
                    .all_anon_bytes = anon};
}

std::optional<MachineCounters> machine_counters() {
  const std::string text = bytes_of_file("/proc/vmstat");
  const std::optional<std::int64_t> kills = number_after("\noom_kill ", text);
  if (!kills) return std::nullopt;
  const auto bytes = [&](std::string_view label) {
    return number_after(label, text).value_or(0) * getpagesize();
  };
  return MachineCounters{
      bytes("nr_free_pages ") + bytes("\nnr_inactive_file ") + bytes("\nnr_active_file "),
      bytes("\nnr_shmem "), bytes("\npglazyfree "), *kills};
}

std::string short_name_of(int pid) {
  const std::string name = read_proc_file(pid, "comm");
  return name.substr(0, name.rfind('\n'));
}

std::vector<std::string> split_command(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  return text.empty() ? std::vector<std::string>() : split_at({"\0", 1}, text);
}

}  // namespace peakmark

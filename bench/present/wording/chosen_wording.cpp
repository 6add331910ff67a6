#include "present/wording/chosen_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "present/wording/profile_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

double bytes_of(const std::vector<ChosenSite>& sites, std::optional<Memory> memory = std::nullopt) {
  double bytes = 0;
  for (const auto& [pid, site] : sites) {
    if (site.memory == memory.value_or(site.memory))
      bytes += static_cast<double>(site.bytes_at_peak);
  }
  return bytes;
}

std::string title_of_process(const Profile& profile, int pid) {
  const auto process = std::ranges::find(profile.processes, pid, &Process::pid);
  if (process == profile.processes.end()) return "Smaller processes";
  if (process->count > 1) return format_count(process->count) + " smaller processes";
  return fmt::format("Process {} ({})", pid, shortened(command_of(*process), 50));
}

std::string title_of_thread(const Site& site) {
  if (site.stack == kNoStack) return "Any thread";
  return site.thread.empty() ? "Threads with no name" : fmt::format("Thread '{}'", site.thread);
}

}  // namespace

std::vector<BlamedLine> chosen_lines(const StackTable& stacks,
                                     const std::vector<ChosenSite>& sites) {
  std::vector<BlamedLine> lines;
  for (const Memory memory : kMemories) {
    std::vector<Holder> holders;
    for (const auto& [pid, site] : sites) {
      if (site.memory == memory && site.bytes_at_peak != 0)
        holders.push_back({site.stack, site.bytes_at_peak});
    }
    for (BlamedLine& line : blame_lines(stacks, holders, std::string(name_of(memory)))) {
      if (line.blame() == nullptr) line.what = "smaller holders";
      if (line.bytes != 0) lines.push_back(std::move(line));
    }
  }
  std::ranges::stable_sort(lines, std::greater(), &BlamedLine::bytes);
  return lines;
}

std::string describe_amounts(const std::vector<ChosenSite>& sites, bool is_change) {
  std::vector<std::string> amounts;
  for (const MemoryKind& kind : kMemoryKinds) {
    const double bytes = bytes_of(sites, kind.memory);
    if (bytes == 0) continue;
    const char* const sign = bytes < 0 ? "-" : (is_change ? "+" : "");
    amounts.push_back(fmt::format("{}{} {}", sign, format_bytes(std::abs(bytes)), kind.after_size));
  }
  return amounts.empty() ? "nothing" : fmt::format("{}", fmt::join(amounts, " and "));
}

std::vector<SiteGroup> split_sites(const Profile& profile, const std::vector<ChosenSite>& sites,
                                   Split split) {
  std::map<std::pair<int, std::string>, std::vector<ChosenSite>> by_owner;
  for (const ChosenSite& one : sites) {
    if (one.site.bytes_at_peak == 0) continue;
    by_owner[split == Split::process ? std::pair(one.pid, std::string())
                                     : std::pair(0, title_of_thread(one.site))]
        .push_back(one);
  }
  std::multimap<double, SiteGroup, std::greater<>> by_size;
  for (const auto& [owner, owned] : by_owner) {
    by_size.emplace(
        bytes_of(owned),
        SiteGroup{split == Split::process ? title_of_process(profile, owner.first) : owner.second,
                  owned});
  }
  std::vector<SiteGroup> groups;
  for (auto& [bytes, group] : by_size) groups.push_back(std::move(group));
  return groups;
}

}  // namespace peakmark

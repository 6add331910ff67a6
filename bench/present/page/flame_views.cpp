#include "present/page/flame_views.hpp"

#include <fmt/format.h>

#include <cmath>

#include "present/wording/holder_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

/// Below this, a footprint is mostly the program's static data.
constexpr double kLeastResidentBytes = 1 << 20;

double total_of(const std::vector<SiteAmount>& amounts) {
  double total = 0;
  for (const SiteAmount& one : amounts) total += one.amount;
  return total;
}

/// Every view counts alike, whatever its unit.
void weigh(FlameSites& sites, const std::vector<SiteAmount>& amounts) {
  const double total = total_of(amounts);
  for (const SiteAmount& one : amounts) sites.weigh(one.site, one.amount / total);
}

std::vector<SiteAmount> amounts_of(FlameSites& sites, const StackTable& stacks,
                                   const std::vector<const Process*>& processes, Memory memory,
                                   const auto& amount_of, bool has_owners = true) {
  std::vector<SiteAmount> amounts;
  for (const Process* process : processes) {
    for (const Site& site : process->sites) {
      const std::int64_t amount = std::invoke(amount_of, site);
      if (site.memory != memory || amount <= 0) continue;
      amounts.push_back({has_owners ? sites.add(stacks, site.stack, process->pid, site.thread)
                                    : sites.add(stacks, site.stack, 0),
                         static_cast<double>(amount)});
    }
  }
  weigh(sites, amounts);
  return amounts;
}

std::vector<SiteAmount> resident_amounts(FlameSites& sites, const Profile& profile) {
  std::vector<SiteAmount> amounts;
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.bytes == 0) continue;
    amounts.push_back({holder.stack != kNoStack ? sites.add(profile.stacks, holder.stack, 0)
                                                : sites.add(words_for(holder), note_for(holder)),
                       static_cast<double>(holder.bytes)});
  }
  weigh(sites, amounts);
  return amounts;
}

double resident_in_lines(const Profile& profile) {
  double bytes = 0;
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.stack != kNoStack) bytes += static_cast<double>(holder.bytes);
  }
  return bytes;
}

double peak_of(const Process* process, Memory memory) {
  return process == nullptr ? 0 : value_of(process->metrics, peak_metric(memory)).value_or(0);
}

/// A pid that ran one program after another had no peak of them together.
std::vector<const Process*> largest_of_each_pid(const Profile& profile, Memory memory) {
  std::map<int, const Process*> by_pid;
  for (const Process& process : profile.processes) {
    const Process*& largest = by_pid[process.pid];
    if (largest == nullptr || peak_of(&process, memory) > peak_of(largest, memory)) {
      largest = &process;
    }
  }
  std::vector<const Process*> processes;
  processes.reserve(by_pid.size());
  for (const auto& [pid, process] : by_pid) processes.push_back(process);
  return processes;
}

void add_peak_views(FlameViews& all, const Profile& profile) {
  for (const MemoryKind& kind : kMemoryKinds) {
    const Process* const largest = profile.largest_process(kind.peak_metric);
    if (largest == nullptr) continue;
    std::vector<SiteAmount> amounts =
        amounts_of(all.sites, profile.stacks, largest_of_each_pid(profile, kind.memory),
                   kind.memory, &Site::bytes_at_peak);
    // The process that is shown first must not be crowded out by a host of others.
    amounts_of(all.sites, profile.stacks, {largest}, kind.memory, &Site::bytes_at_peak);
    all.views.push_back(
        {.title = "Requested",
         .caption = fmt::format("The {} memory that was live at its peak", kind.name),
         .amounts = std::move(amounts),
         .memory = kind.memory,
         .pid = largest->pid});
  }
}

/// Over all the processes, as the case's own totals are.
void add_whole_run_views(FlameViews& all, const CaseResult& result) {
  const Profile& profile = result.profile;
  const auto add = [&](const char* title, const char* caption, const auto& amount_of) -> auto& {
    return all.views.emplace_back(
        FlameView{title, caption,
                  amounts_of(all.sites, profile.stacks, pointers_to(profile.processes),
                             Memory::heap, amount_of)});
  };
  add("Allocations", "The number of heap allocations over the whole run", &Site::allocations)
      .is_bytes = false;
  bool has_temporaries = false;
  FlameView& temporaries =
      add("Temporaries", "Heap allocations that were freed before their thread's next one",
          [&](const Site& site) {
            has_temporaries |= site.temporary_allocations.has_value();
            return site.temporary_allocations.value_or(0);
          });
  temporaries.is_bytes = false;
  temporaries.if_empty = has_temporaries ? "There were none." : "Not measured in this file.";
  if (result.outcome.status == Status::running) {
    add("Live now", "The heap that is not yet freed", &Site::leaked_bytes);
  } else if (result.outcome.signal_number) {
    add("Live at death", "The heap that was live when it died", &Site::leaked_bytes);
  } else {
    add("Leaks", "The heap that was never freed", &Site::leaked_bytes);
  }
  add("Bytes allocated", "All the heap that was requested, whether or not it was freed",
      &Site::allocated_bytes);
}

/// Gives the most that each kind of memory had in one track.
std::map<Memory, double> add_tracks(FlameViews& all, const Profile& profile) {
  std::vector<SiteAmount> amounts;
  std::map<Memory, double> highest;
  for (const SiteTrack& track : profile.timelapse.tracks) {
    const std::size_t site = all.track_sites.emplace_back(
        track.stack != kNoStack
            ? all.sites.add(profile.stacks, track.stack, track.pid, track.thread)
            : all.sites.add("too small to list", "", track.pid, track.thread));
    double most = 0;
    for (const TrackStep& step : track.steps)
      most = std::max(most, static_cast<double>(step.bytes));
    if (most > 0) amounts.push_back({site, most});
    highest[track.memory] = std::max(highest[track.memory], most);
  }
  weigh(all.sites, amounts);
  return highest;
}

/// Largest first. Over time, the heap and the mappings are also offered together.
std::vector<MemoryChoice> memory_choices(const Profile& profile, std::map<Memory, double> highest) {
  std::vector<std::pair<double, MemoryChoice>> ranked;
  for (const MemoryKind& kind : kMemoryKinds) {
    double& peak = highest[kind.memory];
    peak = std::max(peak, peak_of(profile.largest_process(kind.peak_metric), kind.memory));
    if (peak > 0) ranked.push_back({peak, {kind.name, {kind.memory}}});
  }
  const auto [less, more] = std::minmax(highest[Memory::heap], highest[Memory::mapped]);
  if (!profile.timelapse.empty() && less > 0) {
    // One kind alone has every stack of its peak, so it comes first if the other hardly matters.
    ranked.push_back(
        {less > more / 20 ? less + more : 0, {"heap and mapped", {Memory::heap, Memory::mapped}}});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& one) { return one.first; });
  std::vector<MemoryChoice> choices;
  choices.reserve(ranked.size());
  for (const auto& [peak, choice] : ranked) choices.push_back(choice);
  return choices;
}

}  // namespace

FlameViews flame_views(const CaseResult& result) {
  const Profile& profile = result.profile;
  FlameViews all{FlameSites(false)};
  all.choices = memory_choices(profile, add_tracks(all, profile));
  const bool is_on_device =
      !all.choices.empty() && kind_of(all.choices[0].memories[0]).is_from_device_hooks;
  all.views.push_back(
      {.title = "Resident",
       .caption = "What was resident at the footprint's peak",
       .amounts = resident_amounts(all.sites, profile),
       .is_first = resident_in_lines(profile) >= kLeastResidentBytes && !is_on_device,
       .is_of_whole_job = true,
       .if_empty = "Not measured in this file.",
       .noted_lines = holder_lines(profile)});
  add_peak_views(all, profile);
  add_whole_run_views(all, result);
  return all;
}

FlameViews differential_views(const Profile& base, const Profile& candidate) {
  FlameViews all{FlameSites(true)};
  std::multimap<double, FlameView, std::greater<>> ranked;
  for (const MemoryKind& kind : kMemoryKinds) {
    const Process* const before = base.largest_process(kind.peak_metric);
    const Process* const after = candidate.largest_process(kind.peak_metric);
    if (before == nullptr || after == nullptr) continue;
    const auto at_peak = [&](const Profile& profile, const Process* process) {
      return amounts_of(all.sites, profile.stacks, {process}, kind.memory, &Site::bytes_at_peak,
                        false);
    };
    ranked.emplace(
        std::abs(peak_of(after, kind.memory) - peak_of(before, kind.memory)),
        FlameView{fmt::format("Peak {}", kind.name),
                  fmt::format("The {} memory that was live at each side's peak", kind.name),
                  at_peak(candidate, after), at_peak(base, before)});
  }
  if (!base.holders.empty() && !candidate.holders.empty()) {
    // It comes first only if its lines changed by clearly more than one process's requests.
    ranked.emplace(
        std::abs(resident_in_lines(candidate) - resident_in_lines(base)) / 1.5,
        FlameView{"Resident", "The footprint at each side's peak, in all the processes",
                  resident_amounts(all.sites, candidate), resident_amounts(all.sites, base)});
  }
  for (auto& [rank, view] : ranked) {
    if (!view.amounts.empty() || !view.base.empty()) all.views.push_back(std::move(view));
  }
  return all;
}

}  // namespace peakmark

#include "model/site_choice.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/summary.hpp"

namespace peakmark {
namespace {

std::vector<ChosenSite> sites_in_time(const Profile& profile, const SiteChoice& choice) {
  const Timelapse& timelapse = profile.timelapse;
  std::map<std::tuple<int, Memory, StackId, std::string_view>, ChosenSite> held;
  const std::size_t at = timelapse.moment_nearest_to(*choice.at_seconds);
  const std::size_t from = timelapse.moment_nearest_to(choice.from_seconds.value_or(0));
  for (const SiteTrack& track : timelapse.tracks) {
    const std::int64_t bytes =
        track.bytes_at(at) - (choice.from_seconds ? track.bytes_at(from) : 0);
    if (bytes == 0) continue;
    held[{track.pid, track.memory, track.stack, track.thread}] = {track.pid,
                                                                  {.memory = track.memory,
                                                                   .stack = track.stack,
                                                                   .bytes_at_peak = bytes,
                                                                   .thread = track.thread}};
  }
  for (const Process& process : profile.processes) {
    for (const Site& site : process.sites) {
      const auto found = held.find({process.pid, site.memory, site.stack, site.thread});
      if (found == held.end() || site.stack == kNoStack) continue;
      Site& chosen = found->second.site;
      chosen.bytes_at_peak = std::exchange(chosen, site).bytes_at_peak;
    }
  }
  std::vector<ChosenSite> sites;
  sites.reserve(held.size());
  for (auto& [identity, chosen] : held) sites.push_back(std::move(chosen));
  return sites;
}

}  // namespace

std::vector<ChosenSite> chosen_sites(const Profile& profile, const SiteChoice& choice,
                                     std::size_t top) {
  std::vector<ChosenSite> sites;
  if (choice.at_seconds) {
    sites = sites_in_time(profile, choice);
  } else if (choice.split == Split::process) {
    for (const Process& process : profile.processes) {
      for (const Site& site : process.sites) sites.push_back({process.pid, site});
    }
  } else {
    for (const auto& [process, site] : peak_sites(profile, top))
      sites.push_back({process->pid, *site});
  }
  std::ranges::stable_sort(sites, std::greater(),
                           [](const ChosenSite& one) { return one.site.bytes_at_peak; });
  if (top != 0 && sites.size() > top) sites.resize(top);
  return sites;
}

double recorded_seconds(const Profile& profile, double asked_seconds) {
  return profile.timelapse.seconds[profile.timelapse.moment_nearest_to(asked_seconds)];
}

std::vector<GrowingSite> growing_sites(const CaseResult& result, const SiteChoice& choice) {
  return growing_sites(result, choice.from_seconds.value_or(0),
                       choice.at_seconds.value_or(kLatestSeconds));
}

}  // namespace peakmark

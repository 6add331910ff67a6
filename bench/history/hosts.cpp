#include "history/hosts.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

/// Those that stored a night without --machine, as far as the night files tell.
std::set<std::string> hosts_of(const Track& track) {
  std::set<std::string> hosts;
  for (const Night& night : track.nights) {
    for (const Entry& entry : night.entries) {
      if (entry.host) hosts.insert(*entry.host);
    }
  }
  return hosts;
}

/// 0.1.0 did not store whether --machine was given, but its results have the host's name.
bool is_named_after_host(const Track& track) {
  if (!hosts_of(track).empty()) return true;
  for (const Night& night : track.nights) {
    if (night.first().sequence != 0) return false;
    try {
      return read_results(night.first().results_file).machine.hostname == track.name.machine;
    } catch (const InputError&) {
      continue;
    }
  }
  return false;
}

/// Its hosts come and go, or its one host has yet to show that it stays.
bool has_passing_hosts(const Track& track) {
  const std::set<std::string> hosts = hosts_of(track);
  return track.nights.size() == 1 || hosts.size() > hosts.count(track.name.machine);
}

const std::string& id_of(const Night& night) { return night.first().id; }
std::string earliest_id(const Track* track) {
  return id_of(*std::ranges::min_element(track->nights, {}, id_of));
}
std::string latest_id(const Track* track) {
  return id_of(*std::ranges::max_element(track->nights, {}, id_of));
}

/// The tracks that a new host carries on, the oldest first.
std::vector<Track*> tracks_to_continue(std::vector<Track>& tracks) {
  std::vector<Track*> passing;
  std::vector<Track*> lasting;
  for (Track& track : tracks) {
    if (is_named_after_host(track))
      (has_passing_hosts(track) ? passing : lasting).push_back(&track);
  }
  std::ranges::sort(passing, {}, earliest_id);
  if (!passing.empty() || lasting.empty()) return passing;

  // Some runners keep a name for weeks, and a machine may be renamed.
  std::ranges::sort(lasting, std::greater(), latest_id);
  if (lasting.size() > 1 && latest_id(lasting[1]) > earliest_id(lasting[0])) return {};
  return {lasting[0]};
}

}  // namespace

TrackChoice choose_track(std::vector<Track> tracks, const TrackName& name, bool is_host_name) {
  for (Track& track : tracks) {
    if (track.is_of(name.machine)) return {std::move(track)};
  }
  if (!is_host_name) return {Track{.name = name}};
  for (Track& track : tracks) {
    if (hosts_of(track).contains(name.machine)) return {std::move(track)};
  }
  const std::vector<Track*> continued = tracks_to_continue(tracks);
  if (continued.empty()) return {Track{.name = name}};
  TrackChoice choice{.track = std::move(*continued[0]), .is_new_host = true};
  for (auto other = continued.begin() + 1; other != continued.end(); ++other) {
    choice.absorbed.push_back((*other)->name.machine);
    absorb(choice.track, std::move(**other));
  }
  order_nights(choice.track);
  return choice;
}

}  // namespace peakmark

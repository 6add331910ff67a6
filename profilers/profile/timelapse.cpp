#include "profile/timelapse.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace peakmark {

std::int64_t SiteTrack::bytes_at(std::size_t moment) const {
  const auto next = std::ranges::upper_bound(steps, moment, {}, &TrackStep::moment);
  return next == steps.begin() ? 0 : std::prev(next)->bytes;
}

void SiteTrack::add_gains_to(std::vector<double>& gains) const {
  for (std::int64_t before = 0; const auto [moment, bytes] : steps) {
    if (moment < gains.size()) gains[moment] += static_cast<double>(bytes - before);
    before = bytes;
  }
}

void Timelapse::merge_same_tracks() {
  std::ranges::sort(tracks, {}, &SiteTrack::holder);
  for (auto first = tracks.begin(), end = first; first != tracks.end(); first = end) {
    std::map<std::uint32_t, std::int64_t> gains;
    for (; end != tracks.end() && end->holder() == first->holder(); ++end) {
      for (std::int64_t before = 0; const auto [moment, bytes] : std::exchange(end->steps, {}))
        gains[moment] += bytes - std::exchange(before, bytes);
    }
    for (std::int64_t bytes = 0; const auto& [moment, gain] : gains) {
      if (gain != 0) first->steps.push_back({moment, bytes += gain});
    }
  }
  std::erase_if(tracks, [](const SiteTrack& track) { return track.steps.empty(); });
}

std::size_t Timelapse::moment_nearest_to(double time_seconds) const {
  const std::size_t next = std::ranges::lower_bound(seconds, time_seconds) - seconds.begin();
  if (next == 0) return 0;
  const bool is_next_nearer =
      next < seconds.size() && seconds[next] - time_seconds <= time_seconds - seconds[next - 1];
  return is_next_nearer ? next : next - 1;
}

}  // namespace peakmark

#include "profile/timelapse.hpp"

#include <algorithm>

namespace peakmark {

std::int64_t SiteTrack::bytes_at(std::size_t moment) const {
  const auto next = std::ranges::upper_bound(steps, moment, {}, &TrackStep::moment);
  return next == steps.begin() ? 0 : std::prev(next)->bytes;
}

std::size_t Timelapse::moment_nearest_to(double time_seconds) const {
  const std::size_t next = std::ranges::lower_bound(seconds, time_seconds) - seconds.begin();
  if (next == 0) return 0;
  const bool is_next_nearer =
      next < seconds.size() && seconds[next] - time_seconds <= time_seconds - seconds[next - 1];
  return is_next_nearer ? next : next - 1;
}

}  // namespace peakmark

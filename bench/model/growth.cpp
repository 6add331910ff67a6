#include "model/growth.hpp"

#include <algorithm>

#include "model/line_sizes.hpp"

namespace peakmark {
namespace {

/// A briefer look shows only start-up.
constexpr double kLeastSeconds = 1;
constexpr double kLeastGrowthBytes = 256 << 10;
/// Sizes may have been rounded by half of this share of the job's.
constexpr double kLeastShare = 1.0 / 1000;

/// The limits of the heap and of devices are for each process, and the footprint's is for all.
std::optional<double> seconds_to_limit(const CaseResult& result, const GrowingSite& suspect,
                                       const SiteTracks& tracks, int pid, std::size_t from,
                                       std::size_t moment) {
  const Profile& profile = result.profile;
  std::optional<double> least;
  const auto consider = [&](std::optional<std::int64_t> limit, double used_bytes, double share) {
    if (!limit || share <= 0) return;
    const double seconds = std::max(static_cast<double>(*limit) - used_bytes, 0.0) /
                           (suspect.bytes_per_second * share);
    least = std::min(least.value_or(seconds), seconds);
  };
  double in_process = 0;
  for (const SiteTrack* track : tracks_of(profile.timelapse, suspect.memory))
    in_process += track->pid == pid ? static_cast<double>(track->bytes_at(moment)) : 0;
  double gain = 0;
  double own_gain = 0;
  for (const SiteTrack* track : tracks) {
    const auto bytes = static_cast<double>(track->bytes_at(moment) - track->bytes_at(from));
    gain += bytes;
    own_gain += track->pid == pid ? bytes : 0;
  }
  const double share = std::min(own_gain / std::max(gain, 1.0), 1.0);
  if (suspect.memory == Memory::heap) consider(result.limits.heap_bytes, in_process, share);
  if (suspect.memory == Memory::device) consider(result.limits.device_bytes, in_process, share);
  if (kind_of(suspect.memory).is_from_device_hooks) return least;

  std::optional<std::int64_t> footprint;
  for (const TimelinePoint& point : profile.timeline) {
    if (point.footprint_bytes) footprint = point.footprint_bytes;
    if (point.seconds >= profile.timelapse.seconds[moment]) break;
  }
  if (footprint) consider(footprint_limit_of(result), static_cast<double>(*footprint), 1);
  return least;
}

}  // namespace

std::optional<std::int64_t> footprint_limit_of(const CaseResult& result) {
  std::optional<std::int64_t> least;
  for (const auto& limit : {result.limits.footprint_bytes, result.limits.rss_bytes,
                            result.profile.container_limit_bytes}) {
    if (limit) least = std::min(least.value_or(*limit), *limit);
  }
  return least;
}

std::vector<GrowingSite> growing_sites(const CaseResult& result, double from_seconds,
                                       double to_seconds) {
  const Timelapse& timelapse = result.profile.timelapse;
  if (timelapse.empty()) return {};
  const std::size_t first = timelapse.moment_nearest_to(from_seconds);
  const std::size_t last = timelapse.moment_nearest_to(to_seconds);
  if (timelapse.seconds[last] - timelapse.seconds[first] < kLeastSeconds) return {};
  const bool has_ended =
      result.outcome.status != Status::running && last + 1 == timelapse.seconds.size();

  PerMemory<double> least_bytes{};
  for (const Memory memory : kMemories) {
    const std::vector<SizeAt> totals = sizes_of(timelapse, tracks_of(timelapse, memory));
    least_bytes[memory] =
        std::max(kLeastGrowthBytes, totals[last - (last - first) / 4].bytes * kLeastShare);
  }

  std::vector<GrowingSite> suspects;
  for (const auto& [line, tracks] : tracks_by_line(result.profile)) {
    if (line.second.function == kImportsFunction) continue;
    const std::vector<SizeAt> sizes = sizes_of(timelapse, tracks);
    const std::optional<SteadyRise> rise = find_steady_rise(
        std::span(sizes).subspan(first, last - first + 1), least_bytes[line.first], has_ended);
    if (!rise) continue;
    const std::size_t end = timelapse.moment_nearest_to(rise->end.seconds);
    const std::size_t middle = (first + end) / 2;
    const SiteTrack& grower = *std::ranges::max(tracks, {}, [&](const SiteTrack* track) {
      return track->bytes_at(end) - track->bytes_at(middle);
    });
    GrowingSite& suspect = suspects.emplace_back(GrowingSite{
        line.first, grower.stack, static_cast<std::int64_t>(std::min(rise->end.bytes, 0x1p62)),
        rise->bytes_per_second});
    suspect.seconds_to_limit = seconds_to_limit(result, suspect, tracks, grower.pid, middle, end);
  }
  std::ranges::stable_sort(suspects, std::greater(), &GrowingSite::bytes_per_second);
  return suspects;
}

}  // namespace peakmark

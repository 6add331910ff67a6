#include "model/line_sizes.hpp"

namespace peakmark {

std::map<std::pair<Memory, FrameIdentity>, SiteTracks> tracks_by_line(const Profile& profile) {
  std::map<std::pair<Memory, FrameIdentity>, SiteTracks> lines;
  for (const SiteTrack& track : profile.timelapse.tracks) {
    if (const Frame* const blame = profile.stacks.blame(track.stack))
      lines[{track.memory, line_identity(*blame)}].push_back(&track);
  }
  return lines;
}

SiteTracks tracks_of(const Timelapse& timelapse, Memory memory) {
  SiteTracks tracks;
  for (const SiteTrack& track : timelapse.tracks) {
    if (track.memory == memory) tracks.push_back(&track);
  }
  return tracks;
}

std::vector<SizeAt> sizes_of(const Timelapse& timelapse, const SiteTracks& tracks) {
  std::vector<SizeAt> sizes(timelapse.seconds.size());
  for (const SiteTrack* track : tracks) {
    for (std::int64_t before = 0; const TrackStep& step : track->steps)
      sizes[step.moment].bytes +=
          static_cast<double>(step.bytes - std::exchange(before, step.bytes));
  }
  for (std::size_t moment = 0; moment < sizes.size(); ++moment) {
    sizes[moment].seconds = timelapse.seconds[moment];
    if (moment > 0) sizes[moment].bytes += sizes[moment - 1].bytes;
  }
  return sizes;
}

}  // namespace peakmark

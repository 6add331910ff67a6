#include "model/line_sizes.hpp"

namespace peakmark {

std::map<std::pair<Memory, FrameIdentity>, SiteTracks> tracks_by_line(const Profile& profile) {
  std::map<std::pair<Memory, FrameIdentity>, SiteTracks> lines;
  for (const SiteTrack& track : profile.timelapse.tracks) {
    lines[{track.memory, line_identity(profile.stacks.blame(track.stack))}].push_back(&track);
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
  std::vector<double> gains(timelapse.seconds.size());
  for (const SiteTrack* track : tracks) track->add_gains_to(gains);
  std::vector<SizeAt> sizes;
  sizes.reserve(gains.size());
  for (double bytes = 0; const double gain : gains)
    sizes.push_back({timelapse.seconds[sizes.size()], bytes += gain});
  return sizes;
}

}  // namespace peakmark

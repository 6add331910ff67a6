#pragma once

#include <map>
#include <utility>
#include <vector>

#include "model/steady_rise.hpp"
#include "profile/profile.hpp"

namespace peakmark {

using SiteTracks = std::vector<const SiteTrack*>;

/// The tracks of all processes, by their kind of memory and the line that they are blamed on.
/// Those with no stack count as one line.
[[nodiscard]] std::map<std::pair<Memory, FrameIdentity>, SiteTracks> tracks_by_line(
    const Profile& profile);

[[nodiscard]] SiteTracks tracks_of(const Timelapse& timelapse, Memory memory);

/// What they hold together at each moment.
[[nodiscard]] std::vector<SizeAt> sizes_of(const Timelapse& timelapse, const SiteTracks& tracks);

}  // namespace peakmark

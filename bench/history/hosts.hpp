#pragma once

#include <string>
#include <vector>

#include "history/history.hpp"

namespace peakmark {

/// The track that a night belongs to, out of those of its suite. It has no nights if it is new.
struct TrackChoice {
  Track track;
  std::vector<std::string> absorbed;  ///< The machines whose tracks have just become part of it.
  bool is_new_host = false;           ///< It joins nights that other hosts measured.
};

/// A hosted runner gets a new name each night. So a host that the history knows keeps its track,
/// and any other takes over from the hosts before it: but never a track that --machine named, nor
/// that of one of several machines that ran side by side.
[[nodiscard]] TrackChoice choose_track(std::vector<Track> tracks, const TrackName& name,
                                       bool is_host_name);

}  // namespace peakmark

#pragma once

#include <cstddef>
#include <vector>

#include "capture/watch/timeline.hpp"
#include "profile/profile.hpp"

namespace peakmark {

/// Those that are folded join the row of the smaller ones, so that the total stays.
void fold_holders(std::vector<FootprintHolder>& holders, auto is_folded) {
  FootprintHolder rest{Holding::smaller};
  std::erase_if(holders, [&](const FootprintHolder& holder) {
    const bool is_gone = holder.kind == Holding::smaller || is_folded(holder);
    if (is_gone) rest.bytes += holder.bytes;
    return is_gone;
  });
  if (rest.bytes > 0) holders.push_back(rest);
}

inline void thin_timeline(Profile& profile, std::size_t most_points) {
  Timeline outline(most_points);
  for (const TimelinePoint& point : profile.timeline) outline.add(point);
  profile.timeline = outline.points();
}

}  // namespace peakmark

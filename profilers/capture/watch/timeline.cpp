#include "capture/watch/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace peakmark {

void Timeline::append(const TimelinePoint& point) {
  const auto interval_of = [this](double seconds) {
    return std::floor(seconds / interval_seconds_);
  };
  if (points_.empty() || interval_of(points_.back().seconds) < interval_of(point.seconds)) {
    points_.push_back(point);
    return;
  }
  TimelinePoint& last = points_.back();
  last.seconds = std::max(last.seconds, point.seconds);
  last.rss_anon_bytes = std::max(last.rss_anon_bytes, point.rss_anon_bytes);
  last.rss_file_bytes = std::max(last.rss_file_bytes, point.rss_file_bytes);
  last.footprint_bytes = std::max(last.footprint_bytes, point.footprint_bytes);
  for (const auto& [memory, line] : kTimelineMemories)
    last.*line = std::max(last.*line, point.*line);
}

void Timeline::add(const TimelinePoint& point) {
  append(point);
  while (points_.size() > most_points_) {
    interval_seconds_ *= 2;
    for (const TimelinePoint& earlier : std::exchange(points_, {})) append(earlier);
  }
}

}  // namespace peakmark

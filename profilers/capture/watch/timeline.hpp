#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// The kinds of memory that have a line on the timeline.
inline constexpr std::array kTimelineMemories = {
    std::pair(Memory::heap, &TimelinePoint::heap_bytes),
    std::pair(Memory::mapped, &TimelinePoint::mapped_bytes),
    std::pair(Memory::device, &TimelinePoint::device_bytes)};

/// Points in time order, at most `most_points` of them however long the run. When it is full, the
/// intervals double and each keeps its maximum, so a spike is never averaged away.
class Timeline {
 public:
  static constexpr std::size_t kMaxPoints = 1000;

  Timeline() = default;
  explicit Timeline(std::size_t most_points) : most_points_(most_points) {}

  void add(const TimelinePoint& point);
  [[nodiscard]] const std::vector<TimelinePoint>& points() const { return points_; }

 private:
  void append(const TimelinePoint& point);

  std::size_t most_points_ = kMaxPoints;
  double interval_seconds_ = 0.001;
  std::vector<TimelinePoint> points_;
};

}  // namespace peakmark

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "profile/memory.hpp"
#include "profile/stacks.hpp"

namespace peakmark {

/// From this moment on, until its next step, a site holds these requested bytes.
struct TrackStep {
  std::uint32_t moment = 0;
  std::int64_t bytes = 0;
};

/// What one site of one process held over time.
struct SiteTrack {
  Memory memory = Memory::heap;
  StackId stack = kNoStack;  ///< kNoStack has the bytes of sites that are too small to follow.
  int pid = 0;               ///< 0 for such bytes of many processes.
  std::string thread;
  std::vector<TrackStep> steps;  ///< In order. It holds nothing before the first.

  [[nodiscard]] std::int64_t bytes_at(std::size_t moment) const;
  /// Adds what it gains at each moment. Running sums then give the sizes of many tracks together.
  void add_gains_to(std::vector<double>& gains) const;
  [[nodiscard]] auto holder() const { return std::tie(pid, memory, stack, thread); }
};

/// Who held memory at some moments of a run. Those of a long run are the highest and the lowest of
/// each stretch of it. At each, the tracks add up to what all the processes held.
struct Timelapse {
  std::vector<double> seconds;  ///< Of each moment since the start, in order.
  std::vector<SiteTrack> tracks;

  [[nodiscard]] bool empty() const { return seconds.empty(); }
  /// There must be one.
  [[nodiscard]] std::size_t moment_nearest_to(double time_seconds) const;
  /// Leaves one for each holder, in order, with no step that changes nothing.
  void merge_same_tracks();
};

}  // namespace peakmark

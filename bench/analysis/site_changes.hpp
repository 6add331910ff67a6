#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// One function's part in a metric's change: for most, how much more it held at the peak.
struct SiteChange {
  Memory memory = Memory::heap;
  const char* metric = metric::kPeakHeap;
  double amount = 0;  ///< In the metric's unit. Negative if it fell.
  double base_amount = 0;
  /// The function's line that changed most: as it is now if it grew, and as it was if it shrank.
  /// Empty for memory that has no stack.
  std::optional<Frame> blame;
  /// The nearest few of the user's functions through which it changed most, innermost first.
  std::vector<std::string> callers;
  /// Only among the footprint's holders, which have no `memory`: the one that held most, on the
  /// side that held more.
  FootprintHolder holder;
};

/// Sites are matched by the blamed frame's lasting identity. First come those in a timed loop, for
/// its metrics that are in `changed_metrics`, in that order. Then come those at the peaks, none
/// below `least_bytes`, and last those that allocate more often. Within each, the largest change is
/// first, and a function that has been named is left out. Empty unless both have stacks.
[[nodiscard]] std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                                   double least_bytes,
                                                   const std::vector<std::string>& changed_metrics);

/// The same for the footprint's holders. Those that no line holds are matched by their kind.
[[nodiscard]] std::vector<SiteChange> holder_changes(const Profile& base, const Profile& candidate,
                                                     double least_bytes);

}  // namespace peakmark

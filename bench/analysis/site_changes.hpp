#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// How much more one function held at the peak.
struct SiteChange {
  Memory memory = Memory::heap;
  std::int64_t bytes = 0;  ///< Negative if it held less.
  std::int64_t base_bytes = 0;
  /// The function's line that changed most: as it is now if it grew, and as it was if it shrank.
  /// Empty for memory that has no stack.
  std::optional<Frame> blame;
  /// The nearest few of the user's functions through which it changed most, innermost first.
  std::vector<std::string> callers;
  /// Only among the footprint's holders, which have no `memory`: the one that held most, on the
  /// side that held more.
  FootprintHolder holder;
};

/// Sites are matched by the blamed frame's lasting identity. Largest change first, and none below
/// `least_bytes`. Empty unless both have stacks.
[[nodiscard]] std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                                   std::int64_t least_bytes);

/// The same for the footprint's holders. Those that no line holds are matched by their kind.
[[nodiscard]] std::vector<SiteChange> holder_changes(const Profile& base, const Profile& candidate,
                                                     std::int64_t least_bytes);

}  // namespace peakmark

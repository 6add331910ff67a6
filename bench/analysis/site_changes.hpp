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
};

/// What identifies a function from one build to the next. Code without names can only be told apart
/// by its library, which gives "/libjob"; the program itself may be renamed, and gives "/".
[[nodiscard]] std::string function_key(const Frame* blame);

/// Sites are matched by the blamed function's name alone, since a rebuild moves folders, lines and
/// addresses. Largest change first, and none below `least_bytes`. Empty unless both have stacks.
[[nodiscard]] std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                                   std::int64_t least_bytes);

}  // namespace peakmark

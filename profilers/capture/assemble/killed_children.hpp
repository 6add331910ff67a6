#pragma once

#include <cstdint>
#include <limits>
#include <set>

#include "capture/assemble/assemble.hpp"

namespace peakmark {

/// What peakmark itself did to the tree.
struct OwnDoing {
  std::set<int> passed_on;  ///< The signals that the user sent.
  std::int64_t ending_ns = std::numeric_limits<std::int64_t>::max();  ///< When it began to end it.
};

/// Sets `killed_by` for each child that a signal ended. That is routine, and left out, for SIGPIPE
/// and for a request to end that came from the job itself or from its user.
void note_killed_children(const Evidence& evidence, const OwnDoing& own, Profile& profile);

}  // namespace peakmark

#pragma once

#include "profile/profile.hpp"

namespace peakmark {

/// Stands for the calls between a blamed frame and the caller that some small stacks share.
inline constexpr const char* kSmallerStacksFunction = "(smaller stacks)";

/// If the stacks would take more than about 1 MiB of a file, joins those that are small in every
/// figure and that nothing else refers to. Every total stays, and so does that of each blamed line
/// in the holders and in the process that had most of each kind of memory.
void fold_small_stacks(Profile& profile);

}  // namespace peakmark

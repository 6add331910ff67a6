#pragma once

#include "profile/profile.hpp"

namespace peakmark {

/// Keeps only what tells much about a process: its largest sites and holders, the innermost of the
/// user's frames, and the outline of its timeline. The rest has no stack, so totals still add up.
/// A suite has hundreds of benchmarks, whose processes mostly hold the same small blocks.
void make_brief(Profile& profile);

}  // namespace peakmark

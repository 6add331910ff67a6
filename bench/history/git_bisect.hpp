#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "history/worktree.hpp"

namespace peakmark {

enum class Mark { good, bad, skip };
constexpr auto names_of(Mark) { return std::array{"good", "bad", "skipped"}; }

/// Throws InputError unless `good` comes before `bad`, and the repository has all that lies
/// between.
void check_range(const Worktree& worktree, const Commit& good, const Commit& bad);

/// Asks `judge` about each commit that `git bisect` picks. Gives the first bad commit and then, if
/// skipped ones lie just before it, those too, since any of them may be the first. Newest first.
[[nodiscard]] std::vector<Commit> git_bisect(const Worktree& worktree, const Commit& good,
                                             const Commit& bad,
                                             const std::function<Mark(const Commit&)>& judge);

}  // namespace peakmark

#include "history/git_bisect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "base/errors.hpp"

namespace peakmark {
namespace {

/// Git says that it is done only in prose, so this follows the same marks.
struct Marks {
  std::string bad;
  std::vector<std::string> good;
  std::set<std::string> skipped;
};

std::vector<std::string> suspects(const Worktree& worktree, const Marks& marks) {
  std::vector<std::string> arguments{"rev-list", "--topo-order", marks.bad, "--not"};
  arguments.insert(arguments.end(), marks.good.begin(), marks.good.end());
  arguments.emplace_back("--");
  std::istringstream lines(worktree.git(arguments));
  return {std::istream_iterator<std::string>(lines), {}};
}

}  // namespace

void check_range(const Worktree& worktree, const Commit& good, const Commit& bad) {
  if (good.hash == bad.hash) throw InputError("--good and --bad are the same commit.");
  const auto leads_to = [&](const Commit& from, const Commit& to) {
    return suspects(worktree, {.bad = from.hash, .good = {to.hash}}).empty();
  };
  // Where a shallow clone is cut, a commit seems to have no parent.
  if (!leads_to(bad, good) && worktree.git({"rev-parse", "--is-shallow-repository"}) == "true" &&
      !worktree.git({"rev-list", "--max-parents=0", bad.hash + "..." + good.hash, "--"}).empty()) {
    throw InputError(
        "This clone is shallow, and lacks commits between --good and --bad. Run `git fetch "
        "--unshallow` first; on GitHub Actions, check out with `fetch-depth: 0`.");
  }
  if (leads_to(good, bad)) return;
  throw InputError(
      fmt::format("--good {0:.10} is not an ancestor of --bad {1:.10}. Swap them, or start from "
                  "`git merge-base {0:.10} {1:.10}`.",
                  good.hash, bad.hash));
}

std::vector<Commit> git_bisect(const Worktree& worktree, const Commit& good, const Commit& bad,
                               const std::function<Mark(const Commit&)>& judge) {
  Marks marks{.bad = bad.hash, .good = {good.hash}};
  std::vector<std::string> step{"bisect", "start", "--no-checkout", bad.hash, good.hash, "--"};
  while (true) {
    const std::vector<std::string> left = suspects(worktree, marks);
    if (std::ranges::all_of(left, [&](const std::string& hash) {
          return hash == marks.bad || marks.skipped.contains(hash);
        })) {
      std::vector<Commit> commits;
      commits.reserve(left.size());
      for (const std::string& hash : left) commits.push_back(worktree.resolve(hash));
      return commits;
    }
    worktree.git(step);
    const Commit commit = worktree.resolve(worktree.git({"rev-parse", "BISECT_HEAD"}));
    const Mark mark = judge(commit);
    if (mark == Mark::good) marks.good.push_back(commit.hash);
    if (mark == Mark::bad) marks.bad = commit.hash;
    if (mark == Mark::skip) marks.skipped.insert(commit.hash);
    step = {"bisect",
            mark == Mark::good  ? "good"
            : mark == Mark::bad ? "bad"
                                : "skip",
            commit.hash};
  }
}

}  // namespace peakmark

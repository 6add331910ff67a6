#include "history/worktree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/errors.hpp"
#include "history/git.hpp"
#include "profile/enum_names.hpp"
#include "suite/query.hpp"

namespace peakmark {

namespace fs = std::filesystem;

Worktree::Worktree() : start_(fs::current_path()) {
  check_executable("git", {});
  try {
    checkout_ = run_git({"rev-parse", "--show-toplevel"}, start_);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("Run bisect inside a git checkout that git may read. {}", error.what()));
  }
  git_folder_ = "--git-dir=" + run_git({"rev-parse", "--absolute-git-dir"}, start_);
  // A git hook has these set, and they would lead git, and the build, to the user's checkout.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    unsetenv(name);
  }
  path_ = scratch_.path() / checkout_.filename();
  run_git({git_folder_, "worktree", "add", "--detach", "--no-checkout", path_}, checkout_);
}

Worktree::~Worktree() {
  std::error_code ignored;
  fs::current_path(start_, ignored);
  // Git refuses to remove a worktree that a build has locked or broken, but not one that is gone.
  fs::remove_all(path_, ignored);
  try {
    run_git({git_folder_, "worktree", "remove", "--force", "--force", path_}, checkout_);
  } catch (const std::exception&) {
    return;  // Git forgets a missing worktree by itself in time.
  }
}

Commit Worktree::resolve(const std::string& revision) const {
  std::string hash;
  try {
    hash =
        run_git({git_folder_, "rev-parse", "--verify", "--end-of-options", revision + "^{commit}"},
                checkout_);
  } catch (const InputError&) {
    throw InputError(fmt::format(
        "'{}' is no commit of this repository. In a shallow clone, run `git fetch --unshallow`.",
        revision));
  }
  const auto show = [&](const char* format) {
    return run_git({"log", "-1", "--no-show-signature", format, hash, "--"}, path_);
  };
  return {hash, show("--format=%s"), words_in(show("--format=%P"))};
}

void Worktree::check_out(const std::string& hash) {
  // Python reuses a module's cache if the source has the same size and is from the same second.
  std::this_thread::sleep_until(checked_out_at_ + std::chrono::milliseconds(1020));
  run_git({"checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", hash}, path_);
  checked_out_at_ = std::chrono::steady_clock::now();
}

fs::path Worktree::counterpart(const fs::path& folder) const {
  for (const fs::path& place : {fs::weakly_canonical(start_ / folder), start_}) {
    const fs::path inner = place.lexically_relative(checkout_);
    if (!inner.empty() && *inner.begin() != "..") return inner == "." ? path_ : path_ / inner;
  }
  return path_;
}

std::vector<std::string> Worktree::commits_in(std::vector<std::string> range) const {
  range.insert(range.begin(), {"rev-list", "--topo-order"});
  range.emplace_back("--");
  return words_in(run_git(range, path_));
}

void Worktree::check_range(const std::string& good, const std::string& bad) const {
  if (good == bad) throw InputError("--good and --bad are the same commit.");
  // Where a shallow clone is cut, a commit seems to have no parent.
  if (!commits_in({bad, "^" + good}).empty() &&
      run_git({"rev-parse", "--is-shallow-repository"}, path_) == "true" &&
      !commits_in({"--max-parents=0", bad + "..." + good}).empty()) {
    throw InputError(
        "This clone is shallow, and lacks commits between --good and --bad. Run `git fetch "
        "--unshallow` first; on GitHub Actions, check out with `fetch-depth: 0`.");
  }
  if (commits_in({good, "^" + bad}).empty()) return;
  throw InputError(
      fmt::format("--good {0:.10} is not an ancestor of --bad {1:.10}. Swap them, or start from "
                  "`git merge-base {0:.10} {1:.10}`.",
                  good, bad));
}

std::vector<Commit> Worktree::bisect(const std::string& good, const std::string& bad,
                                     const std::function<Mark(const Commit&)>& judge) const {
  // Git says that it is done only in prose, so this follows the same marks.
  std::vector<std::string> range{bad, "--not", good};
  std::set<std::string> judged{bad};
  std::vector<std::string> step{"bisect", "start", "--no-checkout", bad, good, "--"};
  const auto is_judged = [&](const std::string& hash) { return judged.contains(hash); };
  while (!std::ranges::all_of(commits_in(range), is_judged)) {
    run_git(step, path_);
    const Commit commit = resolve(run_git({"rev-parse", "BISECT_HEAD"}, path_));
    const Mark mark = judge(commit);
    judged.insert(commit.hash);
    if (mark == Mark::good) range.push_back(commit.hash);
    if (mark == Mark::bad) range[0] = commit.hash;
    step = {"bisect", mark == Mark::skip ? "skip" : std::string(name_of(mark)), commit.hash};
  }
  std::vector<Commit> suspects;
  for (const std::string& hash : commits_in(range)) suspects.push_back(resolve(hash));
  return suspects;
}

}  // namespace peakmark

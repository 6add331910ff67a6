#include "history/worktree.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

std::string run_git(const fs::path& folder, const std::vector<std::string>& arguments) {
  constexpr double kLargeCheckoutSeconds = 3600;
  Query query{.command = {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"},
              .directory = folder,
              .timeout_seconds = kLargeCheckoutSeconds};
  query.command.insert(query.command.end(), arguments.begin(), arguments.end());
  try {
    std::string output = ask(query);
    if (output.ends_with('\n')) output.pop_back();
    return output;
  } catch (const InputError&) {
    throw_if_interrupted();  // Ctrl-C reaches git too.
    throw;
  }
}

}  // namespace

Worktree::Worktree() : start_(fs::current_path()) {
  check_executable("git", {});
  try {
    checkout_ = run_git(start_, {"rev-parse", "--show-toplevel"});
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("Run bisect inside a git checkout that git may read. {}", error.what()));
  }
  git_folder_ = "--git-dir=" + run_git(start_, {"rev-parse", "--absolute-git-dir"});
  // A git hook has these set, and they would lead git, and the build, to the user's checkout.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    unsetenv(name);
  }
  path_ = scratch_.path() / checkout_.filename();
  run_git(checkout_, {git_folder_, "worktree", "add", "--detach", "--no-checkout", path_});
}

Worktree::~Worktree() {
  std::error_code ignored;
  fs::current_path(start_, ignored);
  // Git refuses to remove a worktree that a build has locked or broken, but not one that is gone.
  fs::remove_all(path_, ignored);
  try {
    run_git(checkout_, {git_folder_, "worktree", "remove", "--force", "--force", path_});
  } catch (const std::exception&) {
    return;  // Git forgets a missing worktree by itself in time.
  }
}

std::string Worktree::git(const std::vector<std::string>& arguments) const {
  return run_git(path_, arguments);
}

Commit Worktree::resolve(const std::string& revision) const {
  Commit commit;
  try {
    commit.hash = run_git(checkout_, {git_folder_, "rev-parse", "--verify", "--end-of-options",
                                      revision + "^{commit}"});
  } catch (const InputError&) {
    throw InputError(fmt::format(
        "'{}' is no commit of this repository. In a shallow clone, run `git fetch --unshallow`.",
        revision));
  }
  commit.subject = git({"log", "-1", "--no-show-signature", "--format=%s", commit.hash, "--"});
  return commit;
}

void Worktree::check_out(const std::string& hash) {
  // Python reuses a module's cache if the source has the same size and is from the same second.
  std::this_thread::sleep_until(checked_out_at_ + std::chrono::milliseconds(1020));
  git({"checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", hash});
  checked_out_at_ = std::chrono::steady_clock::now();
}

fs::path Worktree::counterpart(const fs::path& folder) const {
  for (const fs::path& place : {fs::weakly_canonical(start_ / folder), start_}) {
    const fs::path inner = place.lexically_relative(checkout_);
    if (!inner.empty() && *inner.begin() != "..") return inner == "." ? path_ : path_ / inner;
  }
  return path_;
}

}  // namespace peakmark

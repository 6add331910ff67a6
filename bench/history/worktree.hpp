#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/scratch_directory.hpp"

namespace peakmark {

struct Commit {
  std::string hash;
  std::string subject;
  std::vector<std::string> parents;
};

enum class Mark { good, bad, skip };
constexpr auto names_of(Mark) { return std::array{"good", "bad", "skipped"}; }

/// A temporary second checkout of the repository around the current folder. It has its own HEAD,
/// index and bisect state, so the user's stay as they are. Every method throws InputError.
class Worktree {
 public:
  /// Takes git's variables for naming a repository out of the environment.
  Worktree();
  ~Worktree();
  Worktree(const Worktree&) = delete;
  Worktree& operator=(const Worktree&) = delete;

  /// As the revision reads in the user's checkout.
  [[nodiscard]] Commit resolve(const std::string& revision) const;
  /// Undoes what a build did to tracked files, and keeps its other files for the next build.
  void check_out(const std::string& hash);
  /// Where a folder of the user's checkout lies here. One outside it counts as the current folder.
  [[nodiscard]] std::filesystem::path counterpart(const std::filesystem::path& folder) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The top of the user's.
  [[nodiscard]] const std::filesystem::path& checkout() const { return checkout_; }

  /// Throws unless `good` comes before `bad`, and the repository has all that lies between.
  void check_range(const std::string& good, const std::string& bad) const;
  /// Asks `judge` about each commit that `git bisect` picks. Gives the first bad commit and then
  /// any skipped ones just before it, since each of them may be the first. Newest first.
  [[nodiscard]] std::vector<Commit> bisect(const std::string& good, const std::string& bad,
                                           const std::function<Mark(const Commit&)>& judge) const;

 private:
  [[nodiscard]] std::vector<std::string> commits_in(std::vector<std::string> range) const;

  ScratchDirectory scratch_;
  std::filesystem::path start_;
  std::filesystem::path checkout_;
  std::string git_folder_;
  std::filesystem::path path_;
  std::chrono::steady_clock::time_point checked_out_at_;
};

}  // namespace peakmark

#pragma once

#include <functional>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include "history/history.hpp"
#include "history/worktree.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// A commit does not build, or has no such target.
class Unmeasurable : public std::runtime_error {
 public:
  explicit Unmeasurable(const std::string& reason, std::string build_output = "")
      : std::runtime_error(reason), output(std::move(build_output)) {}

  std::string output;
};

/// Builds and measures commits in a worktree, in the folder that matches the user's current one.
class CommitMeter {
 public:
  /// Reads a suite now, so that the user's version of it measures every commit.
  CommitMeter(Worktree& worktree, Request target, std::string build,
              std::optional<double> build_timeout_seconds);

  /// With stacks. Changes the current folder. Throws Unmeasurable and Interrupted.
  [[nodiscard]] Results measure(const Commit& commit,
                                const std::function<bool(const CaseName&)>& is_wanted);

  /// From now on, the job finds the worktree's files at the checkout's paths too. False if the
  /// system does not allow that.
  [[nodiscard]] bool start_overlaying();

  /// The files of the user's checkout that were read while a job ran, since the last call. Those
  /// that are likeliest to be the project's own code come first.
  [[nodiscard]] std::vector<std::filesystem::path> take_checkout_reads();

 private:
  void build() const;
  void place_suite() const;

  Worktree& worktree_;
  Request target_;
  std::string build_;
  std::optional<double> build_timeout_seconds_;
  std::optional<std::string> suite_text_;
  bool is_overlaying_ = false;
  std::set<std::filesystem::path> checkout_reads_;
};

}  // namespace peakmark

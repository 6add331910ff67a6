#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "history/worktree.hpp"
#include "suite/request.hpp"

namespace peakmark {

struct BisectRequest {
  std::string good;
  std::string bad = "HEAD";
  std::string build;  ///< A line for /bin/sh; empty if there is nothing to build.
  std::optional<double> build_timeout_seconds;
  Request target;
  Rules rules;
};

struct BisectStep {
  Commit commit;
  Mark mark = Mark::skip;
  std::string reason;  ///< Why it was skipped.
};

struct BisectResult {
  /// The first bad commit, then any skipped ones that could be it instead. Empty if the two ends
  /// do not clearly differ.
  std::vector<Commit> suspects;
  Commit before;          ///< The good commit that `comparison` starts from.
  Comparison comparison;  ///< Up to the first suspect, or else of the two ends.
  std::vector<BisectStep> steps;
  /// If the ends do not differ: files that were read from the user's checkout at both of them.
  std::vector<std::filesystem::path> checkout_reads;

  /// Whether the two ends were too noisy to tell apart, or could not be compared.
  [[nodiscard]] bool is_undecided() const;
};

struct BisectProgress {
  std::function<void(const Commit&)> on_start;
  std::function<void(const BisectStep&)> on_step;
  /// The ends are measured again, with the worktree in the place of the checkout, which has this
  /// file.
  std::function<void(const std::filesystem::path&)> on_overlay;
};

/// Changes the current folder while it runs. Needs an InterruptWatch. Throws InputError, also if
/// either end cannot be built or measured.
[[nodiscard]] BisectResult bisect(const BisectRequest& request, const BisectProgress& progress);

}  // namespace peakmark

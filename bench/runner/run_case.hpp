#pragma once

#include <filesystem>
#include <functional>

#include "model/recovery_folder.hpp"
#include "model/results.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

struct RunContext {
  /// Shared by the cases of a run. Only scenarios and Google Benchmark binaries need it.
  std::filesystem::path scratch;
  /// Called about ten times a second, with the part of the case that is done, from 0 to 1.
  std::function<void(double)> on_progress;
  /// Called before each pass and its set-up.
  std::function<void()> prepare;
  /// By now_ns(). A set-up or a pass that is still running then has timed out.
  std::optional<std::int64_t> deadline_ns;
  /// A prediction has no use for a timed loop's further passes. It must not take the compiling of
  /// Python's modules for the job's work, though it has no second pass to tell them apart by.
  bool is_for_prediction = false;
};

/// Runs every repeat in fresh processes, up to the first that is not ok. A fault of the command is
/// recorded in the result. Throws Interrupted, and LaunchError if an attached command cannot start.
[[nodiscard]] CaseResult run_case(const Case& spec, const RunContext& context);

/// What is known of a case before it runs, with its secrets masked.
[[nodiscard]] CaseResult case_at_start(const Case& spec);
/// Adds to that what a `profile` has in its recovery folder, whether it was killed or still runs.
/// Returns false if there is nothing that this version can read.
[[nodiscard]] bool recover_case(const LeftFolder& folder, CaseResult& result);

/// Whether a scenario turned down the case's parameters, which is the user's fault and not its own.
[[nodiscard]] bool has_bad_parameters(const CaseResult& result);

}  // namespace peakmark

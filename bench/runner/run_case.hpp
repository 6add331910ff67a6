#pragma once

#include <filesystem>
#include <functional>

#include "model/results.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

struct RunContext {
  /// Shared by the cases of a run. Only scenarios and Google Benchmark binaries need it.
  std::filesystem::path scratch;
  /// Called about ten times a second, with the part of the case that is done, from 0 to 1.
  std::function<void(double)> on_progress;
};

/// Runs every repeat in fresh processes, up to the first that is not ok. A fault of the command is
/// recorded in the result. Throws Interrupted, and LaunchError if an attached command cannot start.
[[nodiscard]] CaseResult run_case(const Case& spec, const RunContext& context);

/// What is known of a case before it runs, with its secrets masked.
[[nodiscard]] CaseResult case_at_start(const Case& spec);
/// Adds to that what a killed `profile` left in its recovery folder. Returns false if there is
/// nothing that this version can read.
[[nodiscard]] bool recover_case(const std::filesystem::path& folder, CaseResult& result);

/// Whether a scenario turned down the case's parameters, which is the user's fault and not its own.
[[nodiscard]] bool has_bad_parameters(const CaseResult& result);

}  // namespace peakmark

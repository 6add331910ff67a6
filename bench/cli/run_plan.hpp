#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "cluster/slurm.hpp"
#include "model/results.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// The flags that say which part of a matrix runs, and where.
struct Placement {
  std::optional<std::string> shard;  ///< K/N.
  bool uses_slurm = false;
  SlurmOptions slurm;
};

/// The plan, or the shard of it that was asked for, which may have no cases. Throws InputError.
[[nodiscard]] Plan make_plan(const Request& request, const Placement& placement);

/// Runs the cases and shows progress. Whatever is thrown, `results` has those that finished, in the
/// plan's order. Needs an InterruptWatch.
/// Slurm's tasks leave their cases in `slurm_folder`, which is made and removed as needed.
void run_plan(const Plan& plan, const Placement& placement,
              const std::filesystem::path& slurm_folder, Results& results,
              const std::function<void(const CaseResult&)>& on_finished = {});

/// 1 if a case did not go well, and 2 if that was its parameters' fault.
[[nodiscard]] int exit_code_for_cases(const Results& results);

/// The command's own, as a shell would give it.
[[nodiscard]] int exit_code_of(const Outcome& outcome);

}  // namespace peakmark

#include "cli/run_plan.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/scratch_directory.hpp"
#include "cli/command.hpp"
#include "cluster/shard.hpp"
#include "model/names.hpp"
#include "present/terminal/progress.hpp"
#include "runner/pass_inputs.hpp"
#include "runner/run_case.hpp"

namespace peakmark {

Plan make_plan(const Request& request, const Placement& placement) {
  Plan plan = make_plan(request);
  return placement.shard ? take_shard(std::move(plan), *placement.shard) : plan;
}

void run_plan(const Plan& plan, const Placement& placement,
              const std::filesystem::path& slurm_folder, Results& results,
              const std::function<void(const CaseResult&)>& on_finished) {
  results.shard = plan.shard;
  Progress progress(Terminal(stderr), plan.cases.size());
  const auto finish = [&](const CaseResult& result) {
    progress.finish_case(result);
    if (on_finished) on_finished(result);
  };
  if (placement.uses_slurm) {
    if (has_standard_input()) {
      throw InputError(
          "Slurm's tasks cannot read this standard input. Have the command open a file that the "
          "nodes share, or use < /dev/null if the input is not for it.");
    }
    const SlurmListener listener{[&](const std::string& news) { progress.tell(news); },
                                 [&](const std::string& state) { progress.show_queue(state); },
                                 finish};
    return run_on_slurm(plan, placement.slurm, slurm_folder, listener, results);
  }
  const ScratchDirectory scratch;
  for (const Case& spec : plan.cases) {
    const std::string label = spec.label();
    results.cases.push_back(
        run_case(spec, {scratch.path(), [&](double done) { progress.update(label, done); }}));
    finish(results.cases.back());
  }
}

int exit_code_for_cases(const Results& results) {
  if (std::ranges::any_of(results.cases, has_bad_parameters)) return kExitBadInput;
  const auto has_failed = [](const CaseResult& result) {
    return result.outcome.status != Status::ok && result.outcome.status != Status::skipped;
  };
  return std::ranges::any_of(results.cases, has_failed) ? kExitFailed : kExitFine;
}

int exit_code_of(const Outcome& outcome) {
  return outcome.signal_number ? kExitSignalBase + *outcome.signal_number
                               : outcome.exit_code.value_or(kExitProfileFault);
}

}  // namespace peakmark

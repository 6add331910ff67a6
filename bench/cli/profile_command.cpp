#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "cli/commands.hpp"
#include "cli/results_output.hpp"
#include "present/terminal/profile_summary.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

Plan plan_one_case(Request request) {
  if (request.command.empty()) {
    throw InputError("Name the command to profile, as in: peakmark profile -- ./job input.dat");
  }
  request.settings.repeats.emplace("1");
  request.settings.stacks = true;
  request.settings.single_pass = true;
  Plan plan = make_plan(request);
  if (plan.cases.size() > 1) {
    throw InputError("`profile` takes one allocator. To compare them, use `run --stacks`.");
  }
  plan.cases[0].launch.is_attached = true;
  return plan;
}

}  // namespace

int profile_command(const RunOptions& options) {
  const Plan plan = plan_one_case(options.request);
  ResultsOutput output(options.output, default_output(plan), inputs_of(plan));
  Results results = start_results();

  survive_closed_pipes();
  // A signal that comes too late for the command must not cost its profile.
  const InterruptWatch watch;
  const CaseResult& result = results.cases.emplace_back(run_case(plan.cases[0], {}));
  output.save(results);

  const Terminal out(stderr);
  print_profile_summary(out, result, std::nullopt);
  print_warnings(out, result);
  output.print_saved(out);
  const Outcome& outcome = result.outcome;
  return outcome.signal_number ? kExitSignalBase + *outcome.signal_number
                               : outcome.exit_code.value_or(kExitProfileFault);
}

}  // namespace peakmark

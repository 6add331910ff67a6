#include "analysis/sweeps.hpp"
#include "base/interrupts.hpp"
#include "cli/commands.hpp"
#include "cli/results_output.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/results_table.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

void save_and_print(ResultsOutput& output, const Results& results) {
  const Terminal out(stdout);
  output.save(results);
  if (!Terminal(stderr).is_interactive()) Terminal(stderr).line();
  print_results(out, results, std::nullopt);
  output.print_saved(out);
}

}  // namespace

int run_command(const RunOptions& options) {
  std::optional<Baseline> baseline;
  if (!options.baseline.file.empty()) baseline.emplace(options.baseline);
  Request request = options.request;
  if (baseline && baseline->has_stacks()) request.settings.stacks = true;
  const Plan plan = make_plan(request, options.placement);
  if (baseline && (plan.shard || !request.case_words.empty())) baseline->keep_only_cases_of(plan);
  ResultsOutput output = baseline
                             ? baseline->output_for(options.output, plan)
                             : ResultsOutput(options.output, default_output(plan), inputs_of(plan));
  std::string git_fault;
  Results results = start_results(git_fault);
  if (!git_fault.empty())
    Terminal(stderr).lines("", "The results will name no commit. " + git_fault, Style::warning);

  survive_closed_pipes();
  const InterruptWatch watch;
  try {
    run_plan(plan, options.placement, output.path().native() + ".slurm", results,
             [&](const CaseResult& finished) { output.keep(results, finished); });
    if (!plan.shard) warn_of_ignored_parameters(results);
    // Repeats on this machine would not belong with those of a node.
    if (baseline && !options.placement.uses_slurm) baseline->settle(plan, results);
  } catch (const std::exception&) {
    results.is_interrupted = true;
    // With no case finished, a file from an earlier run is worth more than an empty one.
    if (!results.cases.empty()) save_and_print(output, results);
    throw;
  }
  save_and_print(output, results);
  const int gate_code =
      baseline ? baseline->report(results, output.path()) : report_assertions(results);
  const int cases_code = exit_code_for_cases(results);
  return cases_code != kExitFine ? cases_code : gate_code;
}

}  // namespace peakmark

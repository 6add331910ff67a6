#include "analysis/sweeps.hpp"
#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "cli/baseline.hpp"
#include "cli/flags.hpp"
#include "cli/results_output.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/results_table.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

struct RunOptions {
  Request request;
  Placement placement{.slurm = {.resumes = false}};
  std::string output;
  BaselineFlags baseline;
};

void save_and_print(ResultsOutput& output, const Results& results) {
  const Terminal out(stdout);
  output.save(results);
  if (!Terminal(stderr).is_interactive()) Terminal(stderr).line();
  print_results(out, results, std::nullopt);
  output.print_saved(out);
}

int run_cases(const RunOptions& options) {
  std::optional<Baseline> baseline;
  if (!options.baseline.file.empty())
    baseline.emplace(options.baseline, options.request.expectations.tolerances);
  Request request = options.request;
  if (baseline && baseline->has_stacks()) request.settings["--stacks"] = "on";
  const Plan plan = make_plan(request, options.placement);
  if (baseline && (plan.shard || !request.case_words.empty())) baseline->keep_only_cases_of(plan);
  if (baseline && !request.filter.empty()) {
    request.filter.clear();
    baseline->leave_out_filtered(plan, make_plan(request));
  }
  ResultsOutput output = baseline
                             ? baseline->output_for(options.output, plan)
                             : ResultsOutput(options.output, default_output(plan), inputs_of(plan));
  std::string git_fault;
  Results results = start_results(&git_fault);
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

}  // namespace

Command run_command() {
  static RunOptions options;
  Request& request = options.request;
  // An unset variable must not turn the gate off.
  const auto take_baseline = [](const std::string& file) {
    if (file.empty()) throw InputError("Name a file.");
    options.baseline.file = file;
  };
  const Flags gate = {
      {"--baseline FILE", {take_baseline, false}, "Compare with these results, as `compare` does"},
      tolerance_flag(request.expectations.tolerances),
      {"--assert RULE", &request.expectations.assertions,
       "A rule that must hold, as in 'footprint <= 2GiB' or 'heap flat in size'"},
      {"--max-repeats N",
       &options.baseline.max_repeats,
       "Repeat an inconclusive case up to this often [12, or 4 times --repeats]",
       {.needs = "--baseline"}},
  };
  const Flag resume = {"--resume",
                       &options.placement.slurm.resumes,
                       "Run only the cases that the last --slurm run to this output left",
                       {.needs = "--slurm"}};
  const Flag output = {"-o,--output FILE", &options.output,
                       "Save the results here [peakmark-NAME.json]"};
  const Flags flags =
      measuring_flags(request) + under(kWhatToMeasure, Flags{case_flag(request.case_words)}) +
      under("Passing or failing", gate) +
      under("Output",
            Flags{output} + comparison_output_flags(options.baseline.outputs, "--baseline")) +
      placement_flags(options.placement) + under(kOnSeveralMachines, Flags{resume});
  return {
      .name = "run",
      .summary = "Measure memory over parameters and allocators",
      .flags = flags,
      .measured = &options.request.command,
      .run = [] { return run_cases(options); },
      .examples = R"(Examples:
  peakmark run -o main.json -- ./job input.dat
  peakmark run --baseline main.json --markdown comment.md -- ./job input.dat
  peakmark run -p size=8MiB,32MiB --setup 'head -c {size:bytes} /dev/urandom > in' -- sort in
  peakmark run --gbench build/benchmarks --filter Parse --allocator glibc,jemalloc
  peakmark run suite.toml --repeats 5 -o tonight.json
  peakmark run copy -p size=64MiB,256MiB -p limit=off,16MiB)",
      .notes =
          R"(What to measure is a TARGET, --gbench BINARY, or -- COMMAND...; with none, the quick suite.
In a command, {name} is a parameter's value as typed, and {name:bytes} is its number.

Exit code: 0 if all went well; 1 for a failed case, a broken assertion or a regression;
2 for bad input; 3 if the data cannot tell.)"};
}

}  // namespace peakmark

#include <fmt/format.h>

#include <algorithm>

#include "analysis/compare.hpp"
#include "analysis/sweeps.hpp"
#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "cli/flags.hpp"
#include "cli/output_file.hpp"
#include "cli/source_flags.hpp"
#include "cluster/shard.hpp"
#include "history/journal.hpp"
#include "history/verdict.hpp"
#include "model/files.hpp"
#include "present/page/articles.hpp"
#include "present/page/renderer.hpp"
#include "present/terminal/history_table.hpp"
#include "present/terminal/nightly_summary.hpp"
#include "present/terminal/results_table.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

struct NightlyOptions {
  Request request;
  Placement placement;
  std::string history;
  std::string suite;    ///< Empty for the target's name.
  std::string machine;  ///< Empty for the host's name.
  std::string report = "peakmark-nightly.html";
  bool skips_report = false;
  SourceFlags source;
  bool starts_afresh = false;
};

/// The worse check comes first.
Report report_of(const NightlyOptions& options, const StoredNight& tonight,
                 const NightVerdict& verdict, const Results& results, const Rules& rules) {
  Report report{.lead = describe_night(verdict, exit_code_for_cases(results) != kExitFine)};
  for (const Gate gate : {Gate::failed, Gate::undecided, Gate::passed}) {
    for (const NightCheck& check : verdict.checks) {
      if (check.nights.empty() || check.comparison.gate != gate) continue;
      report.articles.push_back(comparison_article(check_title(tonight.track, check),
                                                   check.comparison, check.base, results));
    }
  }
  if (tonight.track.nights.size() > 1) {
    report.articles.push_back(
        history_article(options.history, tonight.track, {.tolerances = rules.tolerances}));
  }
  report.articles.push_back(
      run_article("Tonight, " + night_label(tonight.entry()), results, options.source.quoting()));
  return report;
}

/// The night is stored and judged by now, so a fault here is only a warning.
void write_report(const Terminal& out, const std::string& page_file, const Report& report) {
  try {
    const Page page = render_page(report);
    write_atomically(page_file, [&](const TextSink& sink) { sink(page.html); });
    print_history_warnings(page.warnings);
    out.line(fmt::format("Saved {}.", page_file));
  } catch (const InputError& error) {
    print_history_warnings({fmt::format("There is no report. {}", error.what())});
  }
}

int run_night(const NightlyOptions& options) {
  const Rules rules = parse_rules(options.request.unsaved_tolerances);
  const Plan whole = make_plan(options.request);
  const Plan plan = options.placement.shard ? take_shard(whole, *options.placement.shard) : whole;
  if (options.history.empty()) throw InputError("--history needs a folder's name.");
  if (!options.skips_report && options.report.empty()) throw InputError("-o needs a file's name.");
  if (!options.skips_report) check_page_output(options.report, inputs_of(whole));
  std::string git_fault;
  Results results = start_results(&git_fault);
  const TrackName track{options.suite.empty() ? plan.name : options.suite,
                        options.machine.empty() ? results.machine.hostname : options.machine};

  survive_closed_pipes();
  const InterruptWatch watch;
  Journal journal(options.history, track, plan);
  const Terminal log(stderr);
  print_resumption(log, journal.start(results, options.starts_afresh, options.placement.uses_slurm),
                   results.started_at, plan.cases.size());
  try {
    run_plan(journal.unfinished(), options.placement, journal.slurm_folder(), results,
             [&](const CaseResult& result) { journal.add(result); });
  } catch (const Interrupted&) {
    log.line("The finished cases are kept. Run the same command again to resume.");
    throw;
  }
  journal.complete(results.cases);
  if (!plan.shard) warn_of_ignored_parameters(results);

  const Terminal out(stdout);
  if (!log.is_interactive()) log.line();
  results.shard.reset();  // The table would say to merge the shards, which a history does itself.
  print_results(out, results, std::nullopt);
  results.shard = plan.shard;
  if (std::ranges::any_of(results.cases, has_bad_parameters)) {
    journal.discard();
    throw InputError("A scenario refused its parameters, so the night is not stored.");
  }

  StoredNight tonight =
      store_night(options.history, {journal.id(), track, options.machine.empty()}, results, rules);
  journal.discard();
  if (!git_fault.empty()) {
    tonight.warnings.push_back(
        "The night is stored without its commit, so it can be neither bisected nor ordered by "
        "commit. " +
        git_fault);
  }
  const NightVerdict verdict = judge_night(tonight, results, whole, rules);

  print_night(out, options.history, tonight, verdict);
  if (!options.skips_report) {
    write_report(out, options.report, report_of(options, tonight, verdict, results, rules));
  }
  return exit_code_for_cases(results) != kExitFine ? kExitFailed : exit_code_for(verdict.gate);
}

}  // namespace

Command nightly_command() {
  static NightlyOptions options;
  const Flags flags = {
      {"--history DIR",
       &options.history,
       "The folder that keeps the nights",
       {.is_required = true}},
      {"--machine NAME", &options.machine, "Keep these nights in a series of this name"},
      {"--suite NAME", &options.suite, "The suite's name in the history [the target's name]"},
      tolerance_flag(options.request.unsaved_tolerances),
      {"-o,--output FILE", &options.report, "Draw the report here [peakmark-nightly.html]"},
      {"--no-report", &options.skips_report, "Draw no report", {.excludes = {"--output"}}},
      {"--fresh", &options.starts_afresh, "Do not resume an interrupted night"},
  };
  return {.name = "nightly",
          .summary = "Measure, store, and compare with last night and a baseline",
          .flags = under("The history", flags + options.source.flags()) +
                   measuring_flags(options.request) + placement_flags(options.placement),
          .measured = &options.request.command,
          .run = [] { return run_night(options); },
          .examples = R"(Examples:
  peakmark nightly memory.toml --history history
  peakmark nightly memory.toml --history /shared/history --shard 2/4)",
          .notes = R"(An interrupted night resumes when the same command runs again.
Exit code: 0 if the gate passed, 1 if it failed, 2 for bad input, 3 if it is inconclusive.)"};
}

}  // namespace peakmark

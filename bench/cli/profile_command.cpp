#include "base/cgroups.hpp"
#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "cli/block_answer.hpp"
#include "cli/flags.hpp"
#include "cli/live_view.hpp"
#include "cli/results_output.hpp"
#include "cli/run_plan.hpp"
#include "present/terminal/live_summary.hpp"
#include "present/terminal/profile_summary.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

struct ProfileOptions {
  Request request;
  std::string output;
  bool is_live = false;
  bool skips_progress = false;
};

Plan plan_one_case(Request request) {
  if (request.command.empty()) {
    throw InputError("Name the command to profile, as in: peakmark profile -- ./job input.dat");
  }
  request.settings.insert({{"--repeats", "1"}, {"--stacks", "on"}, {"--single-pass", "on"}});
  Plan plan = make_plan(request);
  if (plan.cases.size() > 1) {
    throw InputError("`profile` takes one allocator. To compare them, use `run --stacks`.");
  }
  plan.cases[0].launch.is_attached = true;
  plan.cases[0].launch.has_timelapse = true;
  plan.cases[0].launch.answer_block = answer_block;
  return plan;
}

/// In a log, a job that is silent for long gives no sign of how near it is to its limit.
auto log_footprint(const Terminal& out, CaseResult at_start, bool is_live) {
  at_start.profile.container_limit_bytes = container_limit_bytes();
  // Shared, since a copy that ended with the job would wait for its last line to be read.
  const auto log =
      std::make_shared<FootprintLog>(out, at_start, is_live ? 1 : 30, is_live ? 60 : 1800);
  return [log](auto... figures) { log->note(figures...); };
}

int profile_once(const ProfileOptions& options) {
  Plan plan = plan_one_case(options.request);
  ResultsOutput output(options.output, default_output(plan), inputs_of(plan));
  Results results = start_results();

  survive_closed_pipes();
  // A signal that comes too late for the command must not cost its profile.
  const InterruptWatch watch;
  Case& spec = plan.cases[0];
  results.cases = {case_at_start(spec)};
  std::unique_ptr<RecoveryFolder> recovery = output.prepare_recovery(results);
  if (recovery) spec.launch.recovery_folder = recovery->path();
  const Terminal out(stderr);
  std::optional<LiveView> view;
  if (options.is_live && out.is_interactive() && recovery) {
    view.emplace(recovery->as_left());
  } else if (options.is_live || (!out.is_interactive() && !options.skips_progress)) {
    spec.launch.on_footprint = log_footprint(out, results.cases[0], options.is_live);
  }
  const CaseResult& result = results.cases[0] = run_case(spec, {});
  output.save(results);
  view.reset();
  recovery.reset();

  print_profile_summary(out, result, std::nullopt);
  print_warnings(out, result);
  output.print_saved(out);
  if (const auto hint = recovery_hint(output.path())) out.warn(*hint);
  return exit_code_of(result.outcome);
}

}  // namespace

Command profile_command() {
  static ProfileOptions options;
  const Flags flags =
      Flags{
          allocator_flag(options.request, "NAME"),
          name_flag(options.request.name),
          {"-o,--output FILE", &options.output, "Save the results here [peakmark-NAME.json]"},
          {"--live", &options.is_live, "Show the footprint and its holders while the job runs"},
          {"--no-progress",
           &options.skips_progress,
           "Print nothing until the job has ended",
           {.excludes = {"--live"}}},
      } +
      setting_flags(options.request, {"--repeats", "--stacks", "--single-pass"});
  return {
      .name = "profile",
      .summary = "Run a command once, and say who held its peak",
      .flags = flags,
      .measured = &options.request.command,
      .run = [] { return profile_once(options); },
      .examples = R"(Examples:
  peakmark profile -- ./job input.dat
  peakmark profile --live -- python train.py
  peakmark profile --limit-footprint 2GiB -o job.json -- ./job input.dat)",
      .notes =
          R"(The command goes after --, and keeps its input and output. The summary goes to standard error.

Exit code: the command's, or 128 + N for signal N; 125 if peakmark itself failed,
126 if the command cannot run, 127 if it was not found.)"};
}

}  // namespace peakmark

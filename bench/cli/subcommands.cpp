#include "cli/subcommands.hpp"

#include "cli/completion.hpp"
#include "cli/doctor_command.hpp"
#include "cli/examples.hpp"
#include "cli/history_commands.hpp"
#include "cli/predict_command.hpp"
#include "formats/format_table.hpp"

namespace peakmark {
namespace {

CLI::Option* add_json_flag(CLI::App& command, bool& as_json) {
  return command.add_flag("--json", as_json, "Print JSON for scripts, and nothing else");
}

CLI::Option* add_output_flag(CLI::App& command, std::string& file, const char* help) {
  return command.add_option("-o,--output", file, help)->type_name("FILE");
}

void add_case_selector(CLI::App& command, std::string& words) {
  command.add_option("--case", words, "A case's name, NAME=VALUE or allocator")->type_name("WORDS");
}

/// The flags that say what the cases are.
void add_target_flags(CLI::App& command, Request& request) {
  command.add_option("TARGET", request.target, "A scenario or a suite, by name or path");
  command
      .add_option("--gbench", request.gbench,
                  "Measure each benchmark of a Google Benchmark program")
      ->type_name("BINARY");
  command.add_option("--filter", request.filter, "Only the --gbench benchmarks that match")
      ->type_name("REGEX");
  command.add_option("-p,--param", request.params, R"(Sweep a parameter; \, is a plain comma)")
      ->type_name("NAME=V1,V2")
      ->allow_extra_args(false);
}

void add_allocator_flag(CLI::App& command, Request& request, const char* type_name) {
  command
      .add_option("--allocator", request.settings.allocators,
                  "glibc (the default), jemalloc, mimalloc or tcmalloc")
      ->type_name(type_name)
      ->allow_extra_args(false);
}

void add_repeatable_target(Invocation& invocation, CLI::App& command, Request& request) {
  invocation.take_command(command, request.command);
  add_target_flags(command, request);
  add_allocator_flag(command, request, "A,B");
  command.add_option("--setup", request.setup, "A shell line to run, unmeasured, before each pass")
      ->type_name("LINE");
  command.add_option("--repeats", request.settings.repeats, "Repeats of each case [3]")
      ->type_name("N");
}

void add_single_pass_flag(CLI::App& command, Request& request) {
  command.add_flag("--single-pass", request.settings.single_pass,
                   "Take RSS and time under the probe, not from a second pass");
}

/// The flags that every command that measures has.
void add_case_flags(CLI::App& command, Request& request) {
  SettingFlags& settings = request.settings;
  command
      .add_option("--timeout", settings.timeout, "End a command after this long, as in 90 or 10m")
      ->type_name("TIME");
  command
      .add_option("--limit-heap", settings.limit_heap,
                  "Fail the allocation that would take a process's heap past this")
      ->type_name("SIZE");
  command
      .add_option("--limit-rss", settings.limit_rss,
                  "End the process tree when its RSS passes this")
      ->type_name("SIZE");
  command
      .add_option("--limit-device", settings.limit_device,
                  "Fail the allocation that would take a process's GPU memory past this")
      ->type_name("SIZE");
  command.add_option("--name", request.name, "Call the case this, not by the program's name")
      ->type_name("NAME");
}

/// The flags that `run` and `profile` share.
void add_measuring_flags(CLI::App& command, RunOptions& options) {
  add_case_flags(command, options.request);
  add_output_flag(command, options.output, "Save the results here [peakmark-NAME.json]");
}

/// The flags that say which part of a matrix runs, and where.
void add_placement_flags(CLI::App& command, Placement& placement) {
  command.add_option("--shard", placement.shard, "Run only part K of N of the cases; see `merge`")
      ->type_name("K/N");
  CLI::Option* const uses_slurm = command.add_flag(
      "--slurm", placement.uses_slurm, "Run the cases as a Slurm job array, and wait for it");
  const auto add = [&](const char* name, const char* type_name, auto& value, const char* help) {
    return command.add_option(name, value, help)->type_name(type_name)->needs(uses_slurm);
  };
  const auto check_count = [](const std::string& text) {
    const bool is_count = text.find_first_not_of("0123456789") == text.npos && text >= "1";
    return is_count ? "" : "Give a whole number, 1 or more.";
  };
  SlurmOptions& slurm = placement.slurm;
  add("--slurm-partition", "NAME", slurm.partition, "Submit to this partition");
  add("--slurm-memory", "SIZE", slurm.memory, "Ask for this much for each task");
  command.add_flag("--slurm-exclusive", slurm.is_exclusive, "Give each task a node to itself")
      ->needs(uses_slurm);
  add("--slurm-option", "OPTION", slurm.sbatch_options,
      "For sbatch, as in --slurm-option=--time=30")
      ->allow_extra_args(false);
  add("--slurm-tasks", "N", slurm.max_tasks, "Deal the cases to at most N tasks [100]")
      ->check(check_count);
  add("--slurm-at-once", "N", slurm.at_once, "Run at most N tasks at a time")->check(check_count);
}

void add_slurm_task(Invocation& invocation) {
  const auto [task, options] =
      invocation.add("slurm-task", "What --slurm runs on each node", slurm_task_command);
  task->group("");  // Hidden.
  task->add_option("LIST", options->task_list)->required();
  task->add_option("TASK", options->task)->required();
}

void add_merge(Invocation& invocation) {
  const auto [merge, options] =
      invocation.add("merge", "Join the shards of a run into one results file", merge_command);
  merge->add_option("FILE", options->files, "What each `run --shard K/N` saved")->required();
  add_output_flag(*merge, options->output, "Save the results here [peakmark-merged.json]");
  merge->footer(kMergeExamples);
}

void add_tolerance_flag(CLI::App& command, std::vector<std::string>& tolerances) {
  command
      .add_option("--tolerance", tolerances,
                  "What counts as a change, as in heap=5%,1MiB or rss=off")
      ->type_name("RULE")
      ->allow_extra_args(false);
}

void add_comparison_outputs(CLI::App& command, std::string& markdown, std::string& junit) {
  command.add_option("--markdown", markdown, "Also write the comparison for a pull request")
      ->type_name("FILE");
  command.add_option("--junit", junit, "Also write the comparison as JUnit XML")->type_name("FILE");
}

void add_compare(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("compare", "Say whether memory grew, and at which line", compare_command);
  command->add_option("BASE", options->base, "The results before the change")->required();
  command->add_option("NEW", options->candidate, "The results after it")->required();
  add_tolerance_flag(*command, options->tolerances);
  add_json_flag(*command, options->as_json);
  add_comparison_outputs(*command, options->markdown, options->junit);
  command->footer(kCompareExamples);
}

void add_gate_flags(CLI::App& command, RunOptions& options) {
  Request& request = options.request;
  BaselineFlags& flags = options.baseline;
  command
      .add_option("--case", request.case_words,
                  "Only the cases of this name, NAME=VALUE or allocator")
      ->type_name("WORDS");
  command
      .add_option("--assert", request.expectations.assertions,
                  "As in 'heap <= limit + 16MiB' or 'heap flat in size'")
      ->type_name("RULE")
      ->allow_extra_args(false);
  add_tolerance_flag(command, request.expectations.tolerances);
  CLI::Option* const baseline =
      command.add_option("--baseline", flags.file, "Compare with these results, as `compare` does")
          ->type_name("FILE")
          ->check([](const std::string& name) { return name.empty() ? "Name a file." : ""; });
  command
      .add_option("--max-repeats", flags.max_repeats,
                  "Repeat an inconclusive case up to this often [12, or 4 times --repeats]")
      ->type_name("N");
  add_comparison_outputs(command, flags.outputs.markdown, flags.outputs.junit);
  for (const char* name : {"--max-repeats", "--markdown", "--junit"}) {
    command.get_option(name)->needs(baseline);
  }
}

void add_run(Invocation& invocation) {
  const auto [run, options] =
      invocation.add("run", "Measure memory over parameters and allocators", run_command);
  Request& request = options->request;
  add_repeatable_target(invocation, *run, request);
  run->add_flag("--stacks", request.settings.stacks, "Record who allocated, as `profile` does");
  add_single_pass_flag(*run, request);
  add_measuring_flags(*run, *options);
  add_placement_flags(*run, options->placement);
  options->placement.slurm.resumes = false;
  run->add_flag("--resume", options->placement.slurm.resumes,
                "Run only the cases that the last --slurm run to this output left")
      ->needs("--slurm");
  add_gate_flags(*run, *options);
  run->footer(kRunExamples);
}

void add_profile(Invocation& invocation) {
  const auto [profile, options] =
      invocation.add("profile", "Run a command once, and say who held its peak", profile_command);
  invocation.take_command(*profile, options->request.command);
  add_allocator_flag(*profile, options->request, "NAME");
  add_measuring_flags(*profile, *options);
  profile->footer(kProfileExamples);
}

void add_list(Invocation& invocation) {
  const auto [list, options] = invocation.add(
      "list", "List the scenarios, suites and allocators, or a target's cases", list_command);
  invocation.take_command(*list, options->request.command);
  add_target_flags(*list, options->request);
  add_allocator_flag(*list, options->request, "A,B");
  list->footer(kListExamples);
}

void add_plan(Invocation& invocation) {
  const auto [plan, options] = invocation.add(
      "plan", "Print the memory that a scenario would need, without running it", plan_command);
  plan->add_option("TARGET", options->request.target, "A scenario that plans, or a suite of them")
      ->required();
  plan->add_option("-p,--param", options->request.params, "Sweep a parameter")
      ->type_name("NAME=V1,V2")
      ->allow_extra_args(false);
  add_json_flag(*plan, options->as_json);
  plan->footer(kPlanExamples);
}

void add_show(Invocation& invocation) {
  const auto [show, options] = invocation.add("show", "Print a results file", show_command);
  show->add_option("FILE", options->file, "What `run` or `profile` saved")->required();
  CLI::Option* const json = add_json_flag(*show, options->as_json);
  show->add_option("--top", options->top, "List this many sites; 0 lists all")
      ->type_name("N")
      ->check([](const std::string& text) {
        const bool is_count = !text.empty() && text.find_first_not_of("0123456789") == text.npos;
        return is_count ? "" : "Give a whole number, 0 or more.";
      });
  show->add_option("--phase", options->phase, "Give this phase's figures, not the whole run's")
      ->type_name("NAME")
      ->excludes(json);
  show->footer(kShowExamples);
}

void add_track_flags(CLI::App& command, std::string& suite, std::string& machine) {
  command.add_option("--suite", suite, "Only the nights of this suite")->type_name("NAME");
  command.add_option("--machine", machine, "Only the nights of this machine")->type_name("NAME");
}

void add_report(Invocation& invocation) {
  const auto [report, options] =
      invocation.add("report", "Draw results, a comparison, a history or a prediction as one page",
                     report_command);
  report
      ->add_option("FILE", options->files, "What `run`, `profile` or `predict` saved, or a history")
      ->required();
  add_output_flag(*report, options->output, "The page; peakmark-report.html by default");
  report
      ->add_option("--baseline", options->baseline, "Compare with these results, as `compare` does")
      ->type_name("FILE");
  add_tolerance_flag(*report, options->tolerances);
  add_case_selector(*report, options->case_words);
  add_track_flags(*report, options->suite, options->machine);
  report->add_option("--metric", options->metrics, "Of a history: these, not those in the gate")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::Option* const charts =
      report->add_option("--charts", options->charts, "Also save each chart as a picture here");
  charts->type_name("DIR");
  report->add_option("--chart-format", options->chart_format, "png by default")
      ->transform(CLI::IsMember({"png", "svg"}, CLI::ignore_case))
      ->needs(charts);
  report->add_flag("--no-source", options->skips_source, "Quote no source code in the page");
  report->footer(kReportExamples);
}

void add_export(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("export", "Write a results file in another tool's format", export_command);
  std::string formats;
  for (const Format& format : all_formats()) {
    formats.append(formats.empty() ? "" : ", ").append(format.name);
  }
  command
      ->add_option("FILE", options->files,
                   "What `run` or `profile` saved; for csv or otava, several or a history")
      ->required();
  command->add_option("--format", options->format, formats)->type_name("NAME")->required();
  add_output_flag(*command, options->output, "Compressed if .gz or .zst; - prints it")->required();
  add_case_selector(*command, options->case_words);
  command->add_option("--pid", options->pid, "This process, not the one with the largest peak")
      ->type_name("PID");
  command
      ->add_option("--memory", options->memory,
                   "heap (the default), mapped, device, pinned or managed")
      ->type_name("KIND");
  command
      ->add_option("--measure", options->measure,
                   "peak (the default), leaked, allocations or allocated")
      ->type_name("NAME");
  add_track_flags(*command, options->suite, options->machine);
  command->footer(kExportExamples);
}

void add_import(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("import", "Turn a heaptrack trace into a results file", import_command);
  command->add_option("TRACE", options->trace, "What heaptrack wrote: gzip, zstd or plain")
      ->required();
  add_output_flag(*command, options->output,
                  "Save the results here [peakmark-NAME-heaptrack.json]");
  command->add_option("--name", options->name, "Call the case this, not by the program's name")
      ->type_name("NAME");
  command->footer(kImportExamples);
}

/// What `predict`, `nightly` and `bisect` take of `run`'s flags.
void add_flags_of_run(Invocation& invocation, CLI::App& command, Request& request) {
  add_repeatable_target(invocation, command, request);
  add_single_pass_flag(command, request);
  add_case_flags(command, request);
}

void add_predict(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("predict", "Predict the peak of a large job from small runs", predict_command);
  command->add_option("--at", options->at, "The size to predict; give it for each parameter")
      ->type_name("NAME=V")
      ->allow_extra_args(false)
      ->required();
  CLI::Option* const budget =
      command->add_option("--budget", options->budget, "Decide whether the job fits in this");
  budget->type_name("SIZE");
  command
      ->add_option("--budget-for", options->budget_for,
                   "host (the default), heap, mapped, device or rss")
      ->type_name("MEMORY")
      ->needs(budget);
  command->add_option("--time-allowance", options->time_allowance, "For sizes that it picks [2m]")
      ->type_name("TIME");
  command
      ->add_option("--memory-allowance", options->memory_allowance,
                   "For sizes that it picks [1GiB]")
      ->type_name("SIZE");
  command->add_flag("--no-extra-runs", options->skips_extra_runs,
                    "Do not look for steps between the given sizes");
  add_json_flag(*command, options->as_json);
  add_output_flag(*command, options->output,
                  "Save the runs and the prediction here [peakmark-NAME-prediction.json]");
  add_case_selector(*command, options->request.case_words);
  add_flags_of_run(invocation, *command, options->request);
  command->footer(kPredictExamples);
}

void add_nightly(Invocation& invocation) {
  const auto [command, options] = invocation.add(
      "nightly", "Measure, store, and compare with last night and a baseline", nightly_command);
  command->add_option("--history", options->history, "The folder that keeps the nights")
      ->type_name("DIR")
      ->required();
  command->add_option("--machine", options->machine, "Keep these nights in a series of this name")
      ->type_name("NAME");
  command->add_option("--suite", options->suite, "What they are nights of [the target's name]")
      ->type_name("NAME");
  add_tolerance_flag(*command, options->tolerances);
  CLI::Option* const report =
      add_output_flag(*command, options->report, "The report [peakmark-nightly.html]");
  command->add_flag("--no-report", options->skips_report, "Draw no report")->excludes(report);
  command->add_flag("--no-source", options->skips_source, "Quote no source code in the report");
  command->add_flag("--fresh", options->starts_afresh, "Do not resume an interrupted night");
  add_flags_of_run(invocation, *command, options->request);
  command->add_flag("--stacks", options->request.settings.stacks, "Name the lines that grew");
  add_placement_flags(*command, options->placement);
  command->footer(kNightlyExamples);
}

void add_history(Invocation& invocation) {
  const auto [command, options] = invocation.add(
      "history", "List when memory changed, or accept a new baseline", history_command);
  command->add_option("DIR", options->history, "What `nightly --history` writes to")->required();
  add_track_flags(*command, options->suite, options->machine);
  add_case_selector(*command, options->case_words);
  CLI::Option* const metric =
      command->add_option("--metric", options->metrics, "These, not those in the gate");
  metric->type_name("A,B")->delimiter(',')->allow_extra_args(false);
  add_tolerance_flag(*command, options->tolerances);
  CLI::Option* const json = add_json_flag(*command, options->as_json);
  CLI::Option* const accept = command->add_option(
      "--accept", options->accept, "Make this night the baseline: latest, a date, id or commit");
  accept->type_name("NIGHT")->excludes(json)->excludes(metric);
  command->add_option("--reason", options->reason, "Why it is accepted")
      ->type_name("TEXT")
      ->needs(accept);
  command->footer(kHistoryExamples);
}

void add_bisect(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("bisect", "Find the commit at which memory grew", bisect_command);
  command->add_option("--good", options->good, "A commit from before it grew")
      ->type_name("REV")
      ->required();
  command->add_option("--bad", options->bad, "A commit from after it [HEAD]")->type_name("REV");
  command->add_option("--build", options->build, "A shell line that builds each commit")
      ->type_name("LINE");
  command->add_option("--build-timeout", options->build_timeout, "Skip a slower build")
      ->type_name("TIME");
  add_case_selector(*command, options->case_words);
  add_tolerance_flag(*command, options->tolerances);
  add_json_flag(*command, options->as_json);
  add_flags_of_run(invocation, *command, options->request);
  command->footer(kBisectExamples);
}

void add_doctor(Invocation& invocation) {
  const auto [command, options] = invocation.add(
      "doctor", "Say what works on this machine, and how to get the rest", doctor_command);
  command->add_option("PROGRAM", options->program, "Examine this program instead");
  add_json_flag(*command, options->as_json);
  command->footer(kDoctorExamples);
}

void add_completion(Invocation& invocation) {
  const auto [command, options] =
      invocation.add("completion", "Print the script that makes Tab work", completion_command);
  command->add_option("SHELL", options->shell, "bash");
  command->footer(kCompletionExamples);
}

}  // namespace

void add_subcommands(Invocation& invocation, std::string_view first_word) {
  // Declaring the rest would add half to what a short profile costs.
  if (first_word == "profile") return add_profile(invocation);
  add_run(invocation);
  add_profile(invocation);
  add_list(invocation);
  add_plan(invocation);
  add_show(invocation);
  add_compare(invocation);
  add_predict(invocation);
  add_report(invocation);
  add_export(invocation);
  add_import(invocation);
  add_merge(invocation);
  add_nightly(invocation);
  add_history(invocation);
  add_bisect(invocation);
  add_doctor(invocation);
  add_completion(invocation);
  add_slurm_task(invocation);
}

}  // namespace peakmark

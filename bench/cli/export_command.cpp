#include <fmt/format.h>

#include <algorithm>

#include "cli/flags.hpp"
#include "cli/output_file.hpp"
#include "cli/running_profile.hpp"
#include "formats/compression.hpp"
#include "formats/format_table.hpp"
#include "history/history_files.hpp"
#include "history/readings.hpp"
#include "model/results_file.hpp"
#include "present/terminal/export_summary.hpp"
#include "present/terminal/history_table.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

struct ExportOptions {
  std::vector<std::string> files;
  std::string format;
  std::string output;
  std::string case_words;
  std::optional<int> pid;
  std::optional<std::string> memory;
  std::optional<std::string> measure;
  std::string suite;  ///< This and `machine` choose among the nights of a history.
  std::string machine;
};

Words format_names() {
  Words names;
  for (const Format& format : all_formats()) names.emplace_back(format.name);
  return names;
}

Choice read_choice(const ExportOptions& options, const Format& format) {
  const auto check = [&](bool is_given, bool applies, std::string_view flag) {
    if (!is_given || applies) return;
    reject("", fmt::format("{} does not apply to the {} format. Leave it out.", flag, format.name));
  };
  check(options.measure.has_value(), format.takes_measure, "--measure");
  check(options.memory.has_value(), format.scope == Scope::stacks, "--memory");
  check(options.pid.has_value(), format.scope == Scope::stacks, "--pid");

  Choice choice{.case_words = options.case_words, .pid = options.pid};
  if (options.memory) {
    choice.memory =
        static_cast<Memory>(index_of_name("memory", *options.memory, names_of(Memory())));
  }
  if (options.measure) {
    choice.measure =
        static_cast<Measure>(index_of_name("measure", *options.measure, names_of(Measure())));
  }
  return choice;
}

std::vector<Results> read_nights(const ExportOptions& options, const Format& format) {
  if (format.scope != Scope::runs) {
    reject("", fmt::format("The {} format holds one run. Give one of the history's results files, "
                           "or choose csv or otava.",
                           format.name));
  }
  History history = read_history(options.files[0]);
  keep_tracks(history, {options.suite, options.machine});
  const bool is_series = format.write == write_otava;
  if (is_series && history.tracks.size() > 1) {
    reject("",
           fmt::format("Otava would mix {} with {}. Choose one with --suite and --machine.",
                       track_label(history.tracks[0].name), track_label(history.tracks[1].name)));
  }
  std::vector<Results> runs = runs_of(history, is_series ? RunDetail::medians : RunDetail::repeats);
  print_history_warnings(history.skipped);
  if (runs.empty()) reject("", fmt::format("{} has no nights.", options.files[0]));
  return runs;
}

std::vector<Results> read_runs(const ExportOptions& options, const Format& format) {
  const std::vector<std::string>& files = options.files;
  std::error_code ignored;
  if (files.size() == 1 && std::filesystem::is_directory(files[0], ignored)) {
    return read_nights(options, format);
  }
  if (!options.suite.empty() || !options.machine.empty()) {
    reject("", "--suite and --machine apply only to a history's folder. Leave them out.");
  }
  std::vector<Results> runs;
  for (const std::string& file : files) {
    runs.push_back(read_results_so_far(file));
    if (format.scope != Scope::runs) continue;
    // A year of stacks might not fit in memory.
    for (CaseResult& result : runs.back().cases) result.profile = {};
  }
  return runs;
}

int export_results(const ExportOptions& options) {
  const Format& format = all_formats()[index_of_name("format", options.format, format_names())];
  const Choice choice = read_choice(options, format);
  const bool is_to_stdout = options.output == "-";
  if (options.files.size() > 1 && format.scope != Scope::runs) {
    reject("", fmt::format("The {} format holds one run. Give one file, or choose csv or otava.",
                           format.name));
  }
  if (!is_to_stdout) {
    check_output("The export", options.output, {options.files.begin(), options.files.end()});
  }
  const std::vector<Results> runs = read_runs(options, format);
  for (const Results& run : runs) spare_inputs("The export", options.output, inputs_of(run));
  const Selection selection =
      format.scope == Scope::runs
          ? select(runs, format.scope, choice)
          : at_place(options.files[0], [&] { return select(runs, format.scope, choice); });

  const auto produce = [&](const TextSink& sink) { format.write(selection, sink); };
  if (is_to_stdout) {
    produce(write_to_stdout);
  } else {
    write_compressed(options.output, produce);
  }

  const Terminal out(stderr);
  print_export_summary(out, format, selection, choice);
  if (!is_to_stdout) out.line(fmt::format("Saved {}. {}", options.output, format.advice));
  return kExitFine;
}

}  // namespace

Command export_command() {
  static ExportOptions options;
  Flag format = choice_flag("--format NAME", &options.format, format_names(), "");
  format.rules.is_required = true;
  const Flags flags = {
      {"FILE",
       &options.files,
       "What `run` or `profile` saved; for csv or otava, several or a history",
       {.is_required = true}},
      format,
      {"-o,--output FILE",
       &options.output,
       "The file to write, compressed if .gz or .zst; - prints it",
       {.is_required = true}},
      case_flag(options.case_words),
      {"--pid PID", whole_number(&options.pid, 0),
       "The process to export [the one with the largest peak]"},
      choice_flag("--memory KIND", &options.memory, words_of(names_of(Memory()))),
      choice_flag("--measure NAME", &options.measure, words_of(names_of(Measure()))),
  };
  return {.name = "export",
          .summary = "Write a results file in another tool's format",
          .flags = flags + track_flags(options.suite, options.machine),
          .run = [] { return export_results(options); },
          .examples = R"(Examples:
  peakmark export job.json --format pprof -o job.pb.gz
  peakmark export job.json --format folded --measure leaked -o - | flamegraph.pl > leaks.svg
  peakmark export sweep.json --format heaptrack --case 'size=64MiB jemalloc' -o copy.zst
  peakmark export monday.json tuesday.json --format csv -o week.csv)"};
}

}  // namespace peakmark

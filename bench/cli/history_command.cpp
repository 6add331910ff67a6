#include <fmt/format.h>

#include "analysis/compare.hpp"
#include "cli/flags.hpp"
#include "cli/history_commands.hpp"
#include "history/accept.hpp"
#include "history/history_files.hpp"
#include "present/documents/history_json.hpp"
#include "present/terminal/history_table.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

int list_or_accept(const HistoryOptions& options) {
  const SeriesChoice choice = series_choice_of(options);
  const History history = read_chosen_history(options);
  if (options.accept) {
    print_accepted(Terminal(stdout), accept_night(options.history, history, *options.accept,
                                                  options.case_words, options.reason));
    return kExitFine;
  }

  std::vector<std::vector<Series>> series;
  for (const Track& track : history.tracks) series.push_back(series_of(track, choice));
  if (options.as_json) {
    write_history_json(write_to_stdout, history, series);
    return kExitFine;
  }
  const Terminal out(stdout);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (i > 0) out.line();
    print_track(out, options.history, history.tracks[i], series[i]);
  }
  return kExitFine;
}

}  // namespace

SeriesChoice series_choice_of(const HistoryOptions& options) {
  SeriesChoice choice{.case_words = options.case_words};
  choice.tolerances = parse_rules(options.tolerances).tolerances;
  for (const std::string& text : options.metrics) {
    const MetricKey figure = at_place("--metric", [&] { return parse_metric_key(text); });
    if (figure.phase) reject("--metric", "A history has series of whole runs, not of phases.");
    choice.metrics.push_back(figure.metric);
  }
  return choice;
}

History read_chosen_history(const HistoryOptions& options) {
  History history = read_history(options.history);
  print_history_warnings(history.skipped);
  if (history.tracks.empty()) {
    reject("", fmt::format("{0} has no nights. Add one with: peakmark nightly SUITE --history {0}",
                           shell_quoted(options.history)));
  }
  keep_tracks(history, {options.suite, options.machine});
  const auto is_chosen = [&](const CaseName& name) { return name.matches(options.case_words); };
  for (const Track& track : history.tracks) {
    if (options.case_words.empty() || std::ranges::any_of(track.cases, is_chosen)) return history;
  }
  reject("--case", fmt::format("No case matches '{}'. Give a case's name, NAME=VALUE or allocator.",
                               options.case_words));
}

Command history_command() {
  static HistoryOptions options;
  const Flags flags = {
      {"DIR",
       &options.history,
       "The folder that `nightly --history` writes to",
       {.is_required = true}},
      case_flag(options.case_words),
      {"--metric A,B", comma_list(&options.metrics), "List these metrics, not those in the gate"},
      tolerance_flag(options.tolerances),
      json_flag(options.as_json),
      {"--accept NIGHT",
       &options.accept,
       "Make this night the baseline: latest, a date, id or commit",
       {.excludes = {"--json", "--metric"}}},
      {"--reason TEXT", &options.reason, "Why it is accepted", {.needs = "--accept"}},
  };
  return {.name = "history",
          .summary = "List when memory changed, or accept a new baseline",
          .flags = flags + track_flags(options.suite, options.machine),
          .run = [] { return list_or_accept(options); },
          .examples = R"(Examples:
  peakmark history history
  peakmark history history --case 'copy size=64MiB' --metric allocations,wall
  peakmark history history --accept latest --reason 'The index is now kept in memory')"};
}

}  // namespace peakmark

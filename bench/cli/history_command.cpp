#include <fmt/core.h>

#include "analysis/compare.hpp"
#include "cli/flags.hpp"
#include "cli/history_commands.hpp"
#include "history/accept.hpp"
#include "history/baselines.hpp"
#include "history/history_files.hpp"
#include "history/history_json.hpp"
#include "present/terminal/history_table.hpp"
#include "present/wording/wording.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

void check_case_words(const History& history, const std::string& words) {
  if (words.empty()) return;
  for (const Track& track : history.tracks) {
    for (const CaseName& name : track.cases) {
      if (matches(name, words)) return;
    }
  }
  reject("--case",
         fmt::format("No case matches '{}'. Give a case's name, NAME=VALUE or allocator.", words));
}

void accept(const HistoryOptions& options, const History& history) {
  if (trimmed(options.reason).empty()) {
    reject("", "Say why with --reason, for those who read the history later.");
  }
  struct Decision {
    const Track& track;
    const Night& night;
    Acceptance acceptance;
  };
  std::vector<Decision> decisions;
  for (const Track& track : history.tracks) {
    const std::optional<std::size_t> index = find_night(track, *options.accept);
    if (!index) continue;
    const Night& night = track.nights[*index];
    if (auto acceptance = acceptance_of(track, night, options.case_words, options.reason)) {
      decisions.push_back({track, night, std::move(*acceptance)});
    }
  }
  if (decisions.empty()) {
    reject("--accept", fmt::format("No night matches '{}'. Give 'latest', or the date, the id or "
                                   "the commit of a night that was measured.",
                                   *options.accept));
  }
  for (const auto& [track, night, acceptance] : decisions) {
    store_acceptance(options.history, track, acceptance);
    const std::size_t count = acceptance.cases.size();
    Terminal(stdout).line(fmt::format("{}: the night of {} is now the baseline of {}.",
                                      track_label(track.name), night_label(night.first()),
                                      count == 0 ? "every case" : counted(count, "case")));
    for (const std::size_t index : failed_cases(night)) {
      if (!acceptance.is_for(index)) continue;
      print_history_warnings({fmt::format("{} failed that night, so it keeps any earlier baseline.",
                                          case_label(track.cases[index]))});
    }
  }
}

int list_or_accept(const HistoryOptions& options) {
  const SeriesChoice choice = series_choice_of(options);
  const History history = read_chosen_history(options);
  if (options.accept) {
    accept(options, history);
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
  check_case_words(history, options.case_words);
  return history;
}

Command history_command() {
  static HistoryOptions options;
  const Flags flags = {
      {"DIR", &options.history, "What `nightly --history` writes to", {.is_required = true}},
      case_flag(options.case_words),
      {"--metric A,B", comma_list(&options.metrics), "These, not those in the gate"},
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

#include <fmt/format.h>

#include <algorithm>

#include "cli/flags.hpp"
#include "cli/live_view.hpp"
#include "cli/running_profile.hpp"
#include "model/flat_view.hpp"
#include "model/recovery_folder.hpp"
#include "model/results_file.hpp"
#include "present/terminal/chosen_sites.hpp"
#include "present/terminal/results_table.hpp"
#include "present/terminal/saved_run.hpp"
#include "present/wording/wording.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

struct ShowOptions {
  std::string file;
  bool as_json = false;
  std::optional<int> top;
  std::optional<std::string> phase;
  std::optional<std::string> at;
  std::optional<std::string> between;
  std::optional<std::string> split;
  bool is_live = false;
};

constexpr std::size_t kJsonTop = 20;

double parse_moment(const char* flag, const std::string& text) {
  const std::string word = lower_case_without_spaces(text);
  if (word == "end") return kLatestSeconds;
  if (word == "start") return 0;
  try {
    if (word != "off") return parse_seconds(text);
  } catch (const InputError&) {
    // The forms that it lists are a timeout's.
  }
  reject(flag, fmt::format("'{}' is not a time. Write it as in 3s, 1.5s, 500ms, 10m, 2h, start or "
                           "end.",
                           text));
}

SiteChoice read_site_choice(const ShowOptions& options) {
  SiteChoice choice;
  if (options.at) choice.at_seconds = parse_moment("--at", *options.at);
  if (options.between) {
    const Words times = split_at_commas(*options.between);
    if (times.size() != 2) reject("--between", "Give two times, as in 2s,4.5s or 10m,end.");
    choice = {parse_moment("--between", times[0]), parse_moment("--between", times[1])};
    if (choice.from_seconds >= choice.at_seconds)
      reject("--between", "The first time must be before the second.");
  }
  if (options.split) {
    choice.split = static_cast<Split>(index_of_name("split", *options.split, names_of(Split())));
  }
  return choice;
}

void check_choice(const std::string& file, const CaseResult& result, const SiteChoice& choice) {
  if (!result.profile.has_stacks) {
    reject(file, "It has no sites to list. Record them with `peakmark profile`.");
  }
  if (!choice.at_seconds) return;
  if (result.profile.timelapse.empty()) {
    reject(file,
           "It does not say who held memory over time. `peakmark profile` records that, for a "
           "program whose heap it can measure.");
  }
  const double end = recorded_seconds(result.profile, kLatestSeconds);
  for (const double seconds : {choice.from_seconds.value_or(0), *choice.at_seconds}) {
    // Its length as it is printed may be rounded up.
    if (seconds == kLatestSeconds || seconds <= end * 1.01 + 0.001) continue;
    reject(file, fmt::format("It covers only {}, not {}. Give an earlier time, or `end`.",
                             format_seconds(end), format_seconds(seconds)));
  }
}

int show_file(const ShowOptions& options) {
  const SiteChoice choice = read_site_choice(options);
  if (options.is_live) {
    if (!Terminal(stderr).is_interactive())
      reject("--live", "It needs a terminal. Use `--at end` to see what a running job holds.");
    if (const std::optional<LeftFolder> folder = running_into(options.file)) follow_live(*folder);
  }
  const Results results = read_results_so_far(options.file);
  for (const CaseResult& result : results.cases) {
    if (!choice.is_default()) check_choice(options.file, result, choice);
  }
  if (const auto hint = recovery_hint(options.file)) Terminal(stderr).warn(*hint);
  if (options.as_json) {
    JsonWriter json(write_to_stdout);
    write_flat_view(json, results, options.top.value_or(kJsonTop), choice);
    return kExitFine;
  }
  if (!choice.is_default()) {
    for (const CaseResult& result : results.cases) {
      if (&result != results.cases.data()) Terminal(stdout).line();
      print_chosen_sites(Terminal(stdout), result, choice, options.top);
    }
    return kExitFine;
  }
  if (options.phase) {
    const std::vector<std::string> names = phase_names(results);
    if (std::ranges::count(names, *options.phase) == 0) {
      reject(options.file, unknown_name("phase", *options.phase, names));
    }
  }
  print_saved_run(Terminal(stdout), results, options.phase, options.top);
  return kExitFine;
}

}  // namespace

Command show_command() {
  static ShowOptions options;
  const Flags flags = {
      {"FILE", &options.file, "What `run` or `profile` saved", {.is_required = true}},
      json_flag(options.as_json),
      {"--top N", whole_number(&options.top, 0), "List this many sites; 0 lists all"},
      {"--phase NAME",
       &options.phase,
       "Give this phase's figures and holders, not the whole run's",
       {.excludes = {"--json"}}},
      {"--at TIME",
       &options.at,
       "List who held memory then, as in 3s, 10m or end",
       {.excludes = {"--phase"}}},
      {"--between A,B",
       &options.between,
       "List what each line gained from one time to the other",
       {.excludes = {"--phase", "--at"}}},
      {"--by WHAT",
       &options.split,
       "Split the sites by thread name or by process",
       {.choices = words_of(names_of(Split())), .excludes = {"--phase"}}},
      {"--live", &options.is_live, "Follow a profile that is still running, until it ends"},
  };
  return {.name = "show",
          .summary = "Print a results file, or a profile that is still running",
          .flags = flags,
          .run = [] { return show_file(options); },
          .examples = R"(Examples:
  peakmark show peakmark-copy.json
  peakmark show peakmark-job.json --top 30
  peakmark show peakmark-job.json --at 3s --by thread
  peakmark show peakmark-job.json --between 10m,end
  peakmark show peakmark-job.json --phase load --top 5
  peakmark show peakmark-job.json --json --top 0)"};
}

}  // namespace peakmark

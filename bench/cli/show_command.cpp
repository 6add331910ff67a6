#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/flags.hpp"
#include "model/flat_view.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/profile_summary.hpp"
#include "present/terminal/results_table.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

struct ShowOptions {
  std::string file;
  bool as_json = false;
  std::optional<int> top;
  std::optional<std::string> phase;
};

constexpr std::size_t kJsonTop = 20;

void print_run_facts(const Terminal& out, const Results& results) {
  // An imported trace does not say when or where.
  if (results.started_at.empty()) return;
  std::string text = fmt::format("Measured at {} on {} ({}, Linux {}, {})", results.started_at,
                                 results.machine.hostname, results.machine.cpu,
                                 results.machine.kernel, results.machine.libc);
  if (results.git) {
    text += fmt::format(", commit {}{}", results.git->commit.substr(0, 12),
                        results.git->is_dirty ? " with changes" : "");
  }
  out.line(text + ".", Style::dim);
  std::set<std::string_view> hosts;
  for (const CaseResult& result : results.cases) hosts.insert(machine_of(results, result).hostname);
  if (hosts.size() < 2) return;
  out.line(fmt::format("The cases ran on {}. --json says which ran where.", fmt::join(hosts, ", ")),
           Style::dim);
}

void print_sites(const Terminal& out, const Results& results, std::optional<std::size_t> top) {
  bool has_stacks = false;
  for (const CaseResult& result : results.cases) {
    if (!result.profile.has_stacks) continue;
    has_stacks = true;
    if (!top) continue;
    out.line();
    print_profile_summary(out, result, top);
  }
  if (top && !has_stacks) out.line("There are no sites to list. Record them with `run --stacks`.");
  if (!top && has_stacks) out.line("See who held each peak with `show --top N`.", Style::dim);
}

int show_file(const ShowOptions& options) {
  const Results results = read_results(options.file);
  if (options.as_json) {
    JsonWriter json(write_to_stdout);
    write_flat_view(json, results, options.top.value_or(kJsonTop));
    return kExitFine;
  }
  if (options.phase) {
    const std::vector<std::string> names = phase_names(results);
    if (std::ranges::count(names, *options.phase) == 0) {
      reject(options.file, unknown_name("phase", *options.phase, names));
    }
  }

  const Terminal out(stdout);
  const bool is_profile = results.cases.size() == 1 && results.cases[0].profile.has_stacks &&
                          results.cases[0].samples.size() == 1 && !results.is_interrupted;
  if (is_profile && !options.phase) {
    print_profile_summary(out, results.cases[0], options.top);
    print_warnings(out, results.cases[0]);
  } else {
    print_results(out, results, options.phase);
    print_sites(out, results, options.top);
  }
  print_assertions(out, check_assertions(results));
  print_run_facts(out, results);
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
       "Give this phase's figures, not the whole run's",
       {.excludes = {"--json"}}},
  };
  return {.name = "show",
          .summary = "Print a results file",
          .flags = flags,
          .run = [] { return show_file(options); },
          .examples = R"(Examples:
  peakmark show peakmark-copy.json
  peakmark show peakmark-job.json --top 30
  peakmark show peakmark-job.json --json --top 0)"};
}

}  // namespace peakmark

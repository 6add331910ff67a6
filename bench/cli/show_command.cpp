#include <algorithm>

#include "cli/flags.hpp"
#include "model/flat_view.hpp"
#include "model/recovery_folder.hpp"
#include "model/results_file.hpp"
#include "present/terminal/results_table.hpp"
#include "present/terminal/saved_run.hpp"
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

int show_file(const ShowOptions& options) {
  const Results results = read_results(options.file);
  if (const auto hint = recovery_hint(options.file)) Terminal(stderr).warn(*hint);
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
  };
  return {.name = "show",
          .summary = "Print a results file",
          .flags = flags,
          .run = [] { return show_file(options); },
          .examples = R"(Examples:
  peakmark show peakmark-copy.json
  peakmark show peakmark-job.json --top 30
  peakmark show peakmark-job.json --phase load --top 5
  peakmark show peakmark-job.json --json --top 0)"};
}

}  // namespace peakmark

#include "cli/comparison_files.hpp"
#include "cli/flags.hpp"
#include "cli/output_file.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"

namespace peakmark {
namespace {

struct CompareOptions {
  std::string base;
  std::string candidate;
  std::vector<std::string> tolerances;
  bool as_json = false;
  ComparisonOutputs outputs;
};

int compare_files(const CompareOptions& options) {
  const Rules rules = parse_rules(options.tolerances);
  const ComparedFiles files{options.base, options.candidate, options.tolerances};
  const Results base = read_results(options.base);
  const Results candidate = read_results(options.candidate);
  check_comparison_outputs(options.outputs, files, inputs_of(candidate));

  const Comparison comparison = compare(base, candidate, rules);

  survive_closed_pipes();
  if (options.as_json) {
    write_comparison_json(write_to_stdout, comparison);
  } else {
    print_comparison(Terminal(stdout), comparison);
  }
  std::fflush(stdout);
  save_comparison(options.outputs, comparison, files);
  return exit_code_for(comparison);
}

}  // namespace

Command compare_command() {
  static CompareOptions options;
  const Flags flags =
      Flags{
          {"BASE", &options.base, "The results before the change", {.is_required = true}},
          {"NEW", &options.candidate, "The results after it", {.is_required = true}},
          tolerance_flag(options.tolerances),
          json_flag(options.as_json),
      } +
      comparison_output_flags(options.outputs);
  return {
      .name = "compare",
      .summary = "Say whether memory grew, and at which line",
      .flags = flags,
      .run = [] { return compare_files(options); },
      .examples = R"(Examples:
  peakmark compare main.json branch.json --markdown comment.md
  peakmark compare main.json branch.json --tolerance heap=5%,1MiB --tolerance rss=off
  peakmark compare main.json branch.json --tolerance 'heap@write=1% for copy size=1GiB')",
      .notes =
          R"(A RULE is METRIC[@PHASE]=SETTINGS, and may end in "for" and words that name cases. A change must
pass both floors: by default 5% and 4MiB for the footprint, and 3% and 256KiB for the heap.

Exit code: 0 if the gate passed, 1 if it failed, 2 for bad input, 3 if the data cannot tell.)"};
}

}  // namespace peakmark

#include "analysis/sweeps.hpp"
#include "cli/flags.hpp"
#include "cli/results_output.hpp"
#include "cluster/shard.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/results_table.hpp"

namespace peakmark {
namespace {

struct MergeOptions {
  std::vector<std::string> files;
  std::string output = "peakmark-merged.json";
};

int merge_files(const MergeOptions& options) {
  ResultsOutput output(options.output, "", {options.files.begin(), options.files.end()});
  std::vector<ShardFile> parts;
  parts.reserve(options.files.size());
  for (const std::string& file : options.files) parts.push_back({file, read_results(file)});
  Results results = merge_shards(std::move(parts));
  warn_of_ignored_parameters(results);
  output.save(results);

  const Terminal out(stdout);
  print_results(out, results, std::nullopt);
  output.print_saved(out);
  const int gate_code = report_assertions(results);
  const int cases_code = exit_code_for_cases(results);
  return cases_code != kExitFine ? cases_code : gate_code;
}

}  // namespace

Command merge_command() {
  static MergeOptions options;
  const Flags flags = {
      {"FILE", &options.files, "What each `run --shard K/N` saved", {.is_required = true}},
      {"-o,--output FILE", &options.output, "Save the results here [peakmark-merged.json]"},
  };
  return {
      .name = "merge",
      .summary = "Join the shards of a run into one results file",
      .flags = flags,
      .run = [] { return merge_files(options); },
      .examples = R"(Examples:
  peakmark run suite.toml --shard 1/2 -o part1.json      on one machine
  peakmark run suite.toml --shard 2/2 -o part2.json      on another
  peakmark merge part1.json part2.json -o tonight.json)",
      .notes =
          R"(Exit code: that of one run of all the cases, or 2 if the parts do not make a whole.)"};
}

}  // namespace peakmark

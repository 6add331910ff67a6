#include "analysis/sweeps.hpp"
#include "cli/commands.hpp"
#include "cli/results_output.hpp"
#include "cluster/merge.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/results_table.hpp"

namespace peakmark {

int merge_command(const MergeOptions& options) {
  ResultsOutput output(options.output, "", {options.files.begin(), options.files.end()});
  std::vector<Part> parts;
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

}  // namespace peakmark

#include "cli/commands.hpp"
#include "cli/comparison_files.hpp"
#include "cli/output_file.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"

namespace peakmark {

int compare_command(const CompareOptions& options) {
  const Rules rules = parse_rules(options.tolerances);
  const ComparedFiles files{options.base, options.candidate, options.tolerances};
  const ComparisonOutputs outputs{options.markdown, options.junit};
  const Results base = read_results(options.base);
  const Results candidate = read_results(options.candidate);
  check_comparison_outputs(outputs, files, inputs_of(candidate));

  const Comparison comparison = compare(base, candidate, rules);

  survive_closed_pipes();
  if (options.as_json) {
    write_comparison_json(
        [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); },
        comparison);
  } else {
    print_comparison(Terminal(stdout), comparison);
  }
  std::fflush(stdout);
  save_comparison(outputs, comparison, files);
  return exit_code_for(comparison);
}

}  // namespace peakmark

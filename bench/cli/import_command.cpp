#include "cli/commands.hpp"
#include "cli/results_output.hpp"
#include "formats/heaptrack.hpp"
#include "model/masked_results.hpp"
#include "present/terminal/profile_summary.hpp"

namespace peakmark {

int import_command(const ImportOptions& options) {
  // A long trace takes minutes to read.
  std::optional<ResultsOutput> output;
  if (!options.output.empty()) output.emplace(options.output, "", InputFiles{options.trace});
  Results results = read_heaptrack(options.trace);
  results.peakmark_version = PEAKMARK_VERSION;
  CaseResult& result = results.cases.at(0);
  if (!options.name.empty()) result.name = options.name;
  mask_secrets(results.cases);

  // Not the name that `profile` gives, since the two are there to be compared.
  if (!output)
    output.emplace("", default_output(result.name + "-heaptrack"), InputFiles{options.trace});
  output->save(results);

  const Terminal out(stderr);
  print_profile_summary(out, result, std::nullopt);
  print_warnings(out, result);
  output->print_saved(out);
  return kExitFine;
}

}  // namespace peakmark

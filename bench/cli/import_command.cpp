#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/profile_summary.hpp"
#include "formats/heaptrack.hpp"

namespace peakmark {

int import_command(const ImportOptions& options) {
  // A long trace takes minutes to read.
  if (!options.output.empty()) check_output(options.output, options.trace);
  Results results = read_heaptrack(options.trace);
  results.peakmark_version = PEAKMARK_VERSION;
  CaseResult& result = results.cases.at(0);
  if (!options.name.empty()) result.name = options.name;

  std::filesystem::path output = options.output;
  if (output.empty()) {
    // Not the name that `profile` gives, since the two are there to be compared.
    output = default_output(result.name + "-heaptrack");
    check_output(output, options.trace);
  }
  save_results(output, results);

  const Terminal out(stderr);
  print_profile_summary(out, result, std::nullopt);
  print_warnings(out, result);
  print_saved(out, output);
  return kExitFine;
}

}  // namespace peakmark

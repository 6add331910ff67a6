#include "cli/flags.hpp"
#include "cli/results_output.hpp"
#include "formats/heaptrack.hpp"
#include "model/masked_results.hpp"
#include "present/terminal/profile_summary.hpp"

namespace peakmark {
namespace {

struct ImportOptions {
  std::string trace;
  std::string output;
  std::string name;
};

int import_trace(const ImportOptions& options) {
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

}  // namespace

Command import_command() {
  static ImportOptions options;
  const Flags flags = {
      {"TRACE", &options.trace, "What heaptrack wrote: gzip, zstd or plain", {.is_required = true}},
      {"-o,--output FILE", &options.output, "Save the results here [peakmark-NAME-heaptrack.json]"},
      name_flag(options.name),
  };
  return {.name = "import",
          .summary = "Turn a heaptrack trace into a results file",
          .flags = flags,
          .run = [] { return import_trace(options); },
          .examples = R"(Examples:
  peakmark import heaptrack.job.4711.zst -o old.json)"};
}

}  // namespace peakmark

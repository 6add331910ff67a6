#include <fmt/core.h>

#include <filesystem>

#include "capture/errors.hpp"
#include "capture/interrupts.hpp"
#include "cli/commands.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"
#include "report/renderer.hpp"

namespace peakmark {

int report_command(const ReportOptions& options) {
  check_writable(options.output);
  std::vector<ReportInput> inputs;
  for (const std::string& file : options.files) {
    std::error_code is_new;
    if (std::filesystem::equivalent(file, options.output, is_new)) {
      throw InputError(
          fmt::format("The report would replace {}. Choose another name with -o.", file));
    }
    inputs.push_back({file, read_results(file)});
  }

  const InterruptWatch interrupts;
  const Page page = render_page(inputs);

  write_atomically(options.output, [&](const TextSink& sink) { sink(page.html); });
  for (const std::string& warning : page.warnings) fmt::print(stderr, "warning: {}\n", warning);
  fmt::print(stderr, "Saved {}. Open it in a browser.\n", options.output);
  return kExitFine;
}

}  // namespace peakmark

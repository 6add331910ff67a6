#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "cli/results_output.hpp"
#include "model/results_file.hpp"
#include "present/terminal/profile_summary.hpp"
#include "runner/run_case.hpp"

namespace peakmark {
namespace {

LeftFolder latest_left_for(const std::string& file) {
  const std::vector<LeftFolder> folders = recovery_folders_of(file);
  const auto left = std::ranges::find(folders, false, &LeftFolder::is_in_use);
  if (left != folders.end()) return *left;
  if (!folders.empty()) {
    throw InputError(
        fmt::format("The profile into {} is still running. Wait for it to end.", file));
  }
  throw InputError(fmt::format(
      "There is nothing to recover for {}. Give the file that a killed `peakmark profile` was to "
      "save, as the user who ran it. To move it, copy the hidden folder .{}.peakmark-* beside it.",
      file, std::filesystem::path(file).filename().string()));
}

int recover_file(const std::string& file) {
  const LeftFolder left = latest_left_for(file);
  Results results = read_results(left.start_file);
  ResultsOutput output(file, file, inputs_of(results));
  output.date_back_to(left.start_time);

  if (results.cases.size() != 1 || !recover_case(left, results.cases[0])) {
    throw InputError(fmt::format(
        "{} holds no sample that can be read. The job was killed before the first, or else it "
        "takes the peakmark that saved it, version {}. Try that, or remove the folder.",
        left.path.string(), results.peakmark_version));
  }

  output.save(results);
  left.remove();
  const Terminal out(stdout);
  print_profile_summary(out, results.cases[0], std::nullopt);
  print_warnings(out, results.cases[0]);
  output.print_saved(out);
  if (const auto hint = recovery_hint(file)) out.warn(*hint);
  return kExitFine;
}

}  // namespace

Command recover_command() {
  static std::string file;
  return {
      .name = "recover",
      .summary = "Finish the results of a `profile` that was itself killed",
      .flags = {{"FILE", &file, "The file that was given to `profile -o`", {.is_required = true}}},
      .run = [] { return recover_file(file); },
      .examples = R"(Examples:
  peakmark recover job.json)"};
}

}  // namespace peakmark

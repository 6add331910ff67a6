#include "cli/running_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "model/results_file.hpp"
#include "runner/run_case.hpp"

namespace peakmark {

std::optional<Results> read_running(const LeftFolder& folder) {
  const auto is_there = [&] {
    std::error_code ignored;
    return exists(folder.start_file, ignored);
  };
  try {
    Results results = read_results(folder.start_file);
    // What was read while the folder was being removed may lack any part.
    if (results.cases.size() == 1 && recover_case(folder, results.cases[0]) && is_there())
      return results;
  } catch (const InputError&) {
    if (is_there()) throw;
  }
  return std::nullopt;
}

std::optional<LeftFolder> running_into(const std::filesystem::path& results_file) {
  const std::vector<LeftFolder> folders = recovery_folders_of(results_file);
  const auto running = std::ranges::find(folders, true, &LeftFolder::is_in_use);
  return running == folders.end() ? std::nullopt : std::optional(*running);
}

std::optional<Results> results_so_far(const std::filesystem::path& results_file) {
  constexpr int kMostTries = 100;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::optional<LeftFolder> folder = running_into(results_file);
    if (!folder) return std::nullopt;
    if (std::optional<Results> results = read_running(*folder)) return results;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw InputError(fmt::format(
      "A profile into {} is running, but has no sample that can be read yet. Wait for its job to "
      "start, and use the same version of peakmark.",
      results_file.string()));
}

Results read_results_so_far(const std::filesystem::path& results_file) {
  std::optional<Results> running = results_so_far(results_file);
  return running ? std::move(*running) : read_results(results_file);
}

}  // namespace peakmark

#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "suite/request.hpp"

namespace peakmark {

struct SlurmOptions {
  std::optional<std::string> partition;
  std::optional<std::string> memory;  ///< For each task, as a size is typed.
  bool is_exclusive = false;
  std::vector<std::string> sbatch_options;
  std::optional<int> max_tasks;
  std::optional<int> at_once;
  /// Whether to take over the cases and any array of an unfinished run, or else to refuse.
  bool resumes = true;
};

struct SlurmListener {
  std::function<void(const std::string&)> on_news;   ///< Sentences worth keeping in a log.
  std::function<void(const std::string&)> on_state;  ///< "2 running, 6 pending (Resources)".
  std::function<void(const CaseResult&)> on_finished;
};

/// The array has ended, but some cases have no results. The message says which, and why.
class LostCases : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs the cases as a job array, and waits for it. The nodes must share `folder`, which is removed
/// once every case is in. Whatever is thrown, the array is cancelled and `results` gets the
/// finished cases, in the plan's order. Needs an InterruptWatch. Throws InputError, LostCases,
/// Interrupted.
void run_on_slurm(const Plan& plan, const SlurmOptions& options,
                  const std::filesystem::path& folder, const SlurmListener& listener,
                  Results& results);

}  // namespace peakmark

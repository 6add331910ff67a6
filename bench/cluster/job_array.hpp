#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Slurm's own commands. No shell is involved. Each function throws InputError.

namespace peakmark {

struct Submission {
  std::string name;
  std::filesystem::path script;
  std::vector<std::string> arguments;  ///< The script's.
  std::size_t task_count = 1;
  std::optional<int> at_once;
  std::vector<std::string> sbatch_options;
};

/// As `sbatch --parsable` prints it: "ID" or "ID;CLUSTER".
using JobId = std::string;

struct TaskState {
  std::string name;  ///< Such as PENDING or TIMEOUT.
  std::string reason;

  [[nodiscard]] bool has_ended() const;
};

/// Turns down what is no option, and options that would break the array.
void check_sbatch_option(const std::string& option);

/// Each task's output goes to log_of().
[[nodiscard]] JobId submit(const Submission& submission);
[[nodiscard]] std::filesystem::path log_of(const std::filesystem::path& script, const JobId& job,
                                           std::size_t task);

/// By task, from 0. Slurm forgets a task some minutes after its end.
[[nodiscard]] std::map<std::size_t, TaskState> task_states(const JobId& job);

/// Whether Slurm knows the job, and it is this script's: numbers are used again.
[[nodiscard]] bool runs_script(const JobId& job, const std::filesystem::path& script);

void cancel(const JobId& job);

}  // namespace peakmark

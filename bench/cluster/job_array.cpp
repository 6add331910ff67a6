#include "cluster/job_array.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <tuple>

#include "suite/complaints.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

std::string number_of(const JobId& job) { return job.substr(0, job.find(';')); }

std::vector<std::string> on_cluster_of(const JobId& job, std::vector<std::string> command) {
  const std::size_t mark = job.find(';');
  if (mark != std::string::npos) command.push_back("--clusters=" + job.substr(mark + 1));
  return command;
}

/// A line for each task of the user's, which starts with its job's number. Asked for one job that
/// it has forgotten, squeue would fail just as it does in an outage.
std::string ask_queue(const JobId& job, const std::string& format) {
  return ask(
      {.command = on_cluster_of(job, {"squeue", "--noheader", "--array", "--all", "--states=all",
                                      fmt::format("--user={}", getuid()), "--format=%F " + format}),
       .hidden_prefix = "SQUEUE_",
       .ignores_terminal_signals = true});
}

/// Slurm expands % in the name of a log, or else nothing at all if it has a backslash.
std::string log_pattern(const fs::path& script) {
  std::string pattern;
  const std::string folder = script.parent_path();
  for (const char character : folder) {
    if (character == '\\') return "/dev/null";
    pattern.append(character == '%' ? 2 : 1, character);
  }
  return pattern + "/%A_%a.log";
}

}  // namespace

bool TaskState::has_ended() const {
  constexpr auto kFinalStates = std::to_array<std::string_view>(
      {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY",
       "PREEMPTED", "REVOKED", "TIMEOUT"});
  return std::ranges::count(kFinalStates, name) != 0;
}

void check_sbatch_option(const std::string& option) {
  const bool is_short = option.size() > 2 && option[0] == '-' && option[1] != '-';
  if (!is_short && (option.size() < 3 || !option.starts_with("--"))) {
    reject("--slurm-option", fmt::format("'{}' is not a whole option of sbatch. Write each as one "
                                         "word, as in --slurm-option=--time=30.",
                                         option));
  }
  constexpr auto kOwnOptions = std::to_array<std::string_view>(
      {"--array", "-a", "--output", "-o", "--chdir", "-D", "--wrap", "--wait", "--test-only"});
  const std::string name = option.substr(0, is_short ? 2 : option.find('='));
  if (std::ranges::count(kOwnOptions, name) == 0) return;
  reject(
      "--slurm-option",
      fmt::format("peakmark submits the array, keeps its logs and waits for it, so leave out {}. "
                  "To shape the array, use --slurm-tasks and --slurm-at-once.",
                  name));
}

JobId submit(const Submission& submission) {
  std::vector<std::string> command = {"sbatch", "--job-name=peakmark-" + submission.name};
  command.insert(command.end(), submission.sbatch_options.begin(), submission.sbatch_options.end());
  // Twice, since an option that lacks its value would swallow one.
  command.insert(command.end(), {"--parsable", "--parsable"});
  command.push_back("--output=" + log_pattern(submission.script));
  command.push_back(fmt::format("--array=0-{}", submission.task_count - 1));
  if (submission.at_once) command.back() += fmt::format("%{}", *submission.at_once);
  command.push_back(submission.script);
  command.insert(command.end(), submission.arguments.begin(), submission.arguments.end());

  // Ctrl-C must not end sbatch before it has told which job there is to cancel.
  const std::string answer = ask({.command = command,
                                  .timeout_seconds = 300,
                                  .hidden_prefix = "SBATCH_WAIT",
                                  .ignores_terminal_signals = true});
  // A site's wrapper may print notices too.
  std::istringstream lines(answer);
  for (JobId line; std::getline(lines, line);) {
    const std::string number = number_of(line);
    if (!number.empty() && number.find_first_not_of("0123456789") == std::string::npos) return line;
  }
  throw InputError("sbatch gave no job number. See with squeue whether it took the job. It said: " +
                   answer);
}

fs::path log_of(const fs::path& script, const JobId& job, std::size_t task) {
  return script.parent_path() / fmt::format("{}_{}.log", number_of(job), task);
}

std::map<std::size_t, TaskState> task_states(const JobId& job) {
  std::map<std::size_t, TaskState> states;
  std::istringstream lines(ask_queue(job, "%K %T %r"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string number;
    std::size_t task = 0;
    TaskState state;
    if (!(words >> number >> task >> state.name) || number != number_of(job)) continue;
    std::getline(words >> std::ws, state.reason);
    states[task] = std::move(state);
  }
  return states;
}

bool runs_script(const JobId& job, const fs::path& script) {
  const std::string line = fmt::format("\n{} {}", number_of(job), script.native());
  return ("\n" + ask_queue(job, "%o")).find(line) != std::string::npos;
}

void cancel(const JobId& job) {
  std::ignore = ask({.command = on_cluster_of(job, {"scancel", "--quiet", number_of(job)}),
                     .hidden_prefix = "SCANCEL_",
                     .ignores_terminal_signals = true});
}

}  // namespace peakmark

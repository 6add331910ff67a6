#include "cluster/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <peakmark/size.hpp>
#include <set>
#include <thread>

#include "base/interrupts.hpp"
#include "base/program_search.hpp"
#include "cluster/job_array.hpp"
#include "cluster/task.hpp"
#include "cluster/used_files.hpp"
#include "cluster/work_folder.hpp"
#include "model/files.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using TaskStates = std::map<std::size_t, TaskState>;

/// Well within the usual limits on an array's size and on a user's queued jobs.
constexpr int kUsualMaxTasks = 100;
constexpr Clock::duration kLongestOutage = 10min;
/// NFS may hide a new file for this long.
constexpr Clock::duration kLongestFileDelay = 60s;
constexpr std::size_t kMaxLostNamed = 10;

/// Users' text reaches the task as arguments, never as a part of the script.
constexpr std::string_view kScript = "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID\"\n";

std::vector<std::string> sbatch_options(const SlurmOptions& options) {
  std::vector<std::string> words;
  if (options.partition) words.push_back("--partition=" + *options.partition);
  if (options.memory) {
    constexpr std::uint64_t kMebibyte = 1 << 20;
    const std::uint64_t bytes =
        at_place("--slurm-memory", [&] { return parse_size(*options.memory); });
    // To sbatch, a bare number is MiB and 0 is all of a node.
    if (bytes < kMebibyte) reject("--slurm-memory", "Give 1MiB or more, with a unit, as in 4GiB.");
    words.push_back(fmt::format("--mem={}M", (bytes - 1) / kMebibyte + 1));
  }
  if (options.is_exclusive) words.emplace_back("--exclusive");
  for (const std::string& option : options.sbatch_options) {
    check_sbatch_option(option);
    words.push_back(option);
  }
  return words;
}

/// A scenario makes its input in a folder of its own; any other set-up may write over another's.
bool have_setups_in_one_folder(const TaskList& list) {
  std::set<fs::path> folders;
  return std::ranges::any_of(list.items, [&](const TaskList::Item& item) {
    return item.spec.kind != CaseKind::scenario && !item.spec.setup.empty() &&
           !folders.insert(weakly_canonical(list.directory / item.spec.launch.directory / ""))
                .second;
  });
}

void pause_for(Clock::duration time) {
  const Clock::time_point end = Clock::now() + time;
  for (throw_if_interrupted(); Clock::now() < end; throw_if_interrupted()) {
    std::this_thread::sleep_for(20ms);
  }
}

/// Empty once every task has ended.
std::string summarize_queue(const TaskStates& states) {
  std::map<std::string, int> counts;
  for (const auto& [task, state] : states) {
    if (state.has_ended()) continue;
    const bool has_reason = state.name == "PENDING" && state.reason != "None";
    ++counts[has_reason ? fmt::format("PENDING ({})", state.reason) : state.name];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Empty if there is no log.
std::string last_line_of(const fs::path& log) {
  try {
    std::string text = read_file(log, 1 << 20);
    text.erase(text.find_last_not_of('\n') + 1);
    return text.substr(text.rfind('\n') + 1);
  } catch (const InputError&) {
    return "";
  }
}

class SlurmRun {
 public:
  SlurmRun(const Plan& plan, const WorkFolder& folder, const SlurmListener& listener,
           Results& results)
      : plan_(plan), folder_(folder), listener_(listener), results_(results) {
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
      awaited_[i] = folder.results_of(plan.cases[i]);
    }
  }

  /// An earlier run that was killed could not cancel its array.
  void take_over() {
    const std::optional<JobId> earlier = folder_.job();
    if (!earlier) return;
    is_taking_over_ = true;
    collect();
    listener_.on_news(
        fmt::format("Resuming, with {} of {} cases done.", finished_.size(), plan_.cases.size()));
    if (!runs_script(*earlier, folder_.script())) return;
    if (summarize_queue(task_states(*earlier)).empty()) return collect();
    listener_.on_news(fmt::format("Waiting for Slurm job {}, which is still there.", *earlier));
    live_job_ = earlier;
    wait();
  }

  void run_the_rest(Submission submission, int max_tasks) {
    is_taking_over_ = false;
    if (awaited_.empty()) return;
    TaskList list{.directory = fs::current_path(),
                  .task_count = std::min(awaited_.size(), static_cast<std::size_t>(max_tasks))};
    for (const auto& [position, file] : awaited_) {
      task_of_[position] = list.items.size() % list.task_count;
      list.items.push_back({plan_.cases[position], file});
    }
    const JobId job = start(std::move(submission), list);
    const TaskStates states = wait();

    const auto is_on_its_way = [&](const auto& entry) {
      const auto state = states.find(task_of_.at(entry.first));
      return state != states.end() && state->second.name == "COMPLETED";
    };
    const Clock::time_point deadline = Clock::now() + kLongestFileDelay;
    while (std::ranges::any_of(awaited_, is_on_its_way) && Clock::now() < deadline) {
      pause_for(1s);
      collect();
    }
    if (!awaited_.empty()) throw LostCases(describe_losses(job, states));
  }

  /// Cancels any array, and keeps what it has finished. Faults are only told, since the one that
  /// led here matters more.
  void abandon() {
    if (!live_job_) return;
    try {
      cancel(*live_job_);
      listener_.on_news(fmt::format("Cancelled Slurm job {}.", *live_job_));
      forget_job();
    } catch (const InputError& error) {
      listener_.on_news(
          fmt::format("Slurm job {} may still be running: {}", *live_job_, error.what()));
    }
    try {
      collect();
    } catch (const std::exception&) {
      // The cases stay in the folder, and a run that resumes meets the same fault.
    }
  }

  void hand_over_cases() {
    for (auto& [position, result] : finished_) results_.cases.push_back(std::move(result));
    // This machine only submitted the cases.
    if (!finished_.empty()) results_.machine = machine_of(results_, results_.cases.front());
  }

 private:
  JobId start(Submission submission, const TaskList& list) {
    if (!submission.at_once && list.task_count > 1 && have_setups_in_one_folder(list)) {
      submission.at_once = 1;
      listener_.on_news(
          "The tasks run one at a time, since one set-up could write over another's files. If each "
          "case has files of its own, give --slurm-at-once N.");
    }
    write_task_list(folder_.task_list(), list);
    write_atomically(folder_.script(), [](const TextSink& sink) { sink(kScript); });
    submission.script = folder_.script();
    submission.arguments = {fs::read_symlink("/proc/self/exe"), "slurm-task", folder_.task_list()};
    submission.task_count = list.task_count;
    throw_if_interrupted();
    JobId job = submit(submission);
    live_job_ = job;
    folder_.set_job(job);
    listener_.on_news(fmt::format("Submitted Slurm job {} (cases: {}, tasks: {}).", job,
                                  list.items.size(), list.task_count));
    return job;
  }

  /// Until every task has ended. Gives the last that was seen of each.
  TaskStates wait() {
    TaskStates last_seen;
    const Clock::time_point started = Clock::now();
    while (true) {
      // Quick for a short run, and easy on the controller for a long one.
      pause_for(std::clamp<Clock::duration>((Clock::now() - started) / 10, 250ms, 15s));
      const TaskStates states = states_despite_outages(live_job_.value());
      for (const auto& [task, state] : states) last_seen[task] = state;
      collect();
      const std::string summary = summarize_queue(states);
      if (summary.empty()) break;
      listener_.on_state(summary);
    }
    forget_job();
    return last_seen;
  }

  /// The tasks' list has the commands and variables in the clear, so it does not outlive them.
  void forget_job() {
    live_job_.reset();
    std::error_code ignored;
    fs::remove(folder_.task_list(), ignored);
  }

  /// Tasks go on while the controller restarts.
  TaskStates states_despite_outages(const JobId& job) {
    const Clock::time_point deadline = Clock::now() + kLongestOutage;
    for (Clock::duration pause = 250ms;; pause = std::min<Clock::duration>(2 * pause, 15s)) {
      try {
        return task_states(job);
      } catch (const InputError& error) {
        if (Clock::now() > deadline) throw;
        if (pause == 250ms) {
          listener_.on_news(fmt::format("Slurm does not answer, so waiting: {}", error.what()));
        }
      }
      pause_for(pause);
    }
  }

  void collect() {
    const std::set<fs::path> files(fs::directory_iterator(folder_.path()), {});
    for (const auto& [position, file] : std::map(awaited_)) {
      if (files.contains(file)) take_case(position, file);
    }
  }

  void take_case(std::size_t position, const fs::path& file) {
    Results part;
    try {
      part = read_results(file);
      if (part.cases.size() != 1) throw InputError(file.string() + " should hold one case.");
    } catch (const InputError& error) {
      listener_.on_news(fmt::format("Dropping a case's results: {}", error.what()));
      fs::remove(file);
      return;
    }
    check_same_code(part);
    if (is_taking_over_ && is_outdated(plan_.cases[position], file)) {
      listener_.on_news(fmt::format("Measuring {} again, since a program or a file has changed.",
                                    case_label(part.cases[0])));
      fs::remove(file);
      return;
    }
    if (results_.git && part.git && part.git->is_dirty) results_.git->is_dirty = true;
    results_.started_at = std::min(results_.started_at, part.started_at);

    CaseResult& result = finished_[position] = std::move(part.cases[0]);
    awaited_.erase(position);
    result.machine = part.machine;
    result.expectations = plan_.cases[position].expectations;
    result.run_arguments = plan_.cases[position].run_arguments;
    listener_.on_finished(result);
  }

  [[nodiscard]] bool is_outdated(const Case& spec, const fs::path& results) const {
    const fs::path start = folder_.lock_file();
    return was_touched_since(spec.secrets_file, start) ||
           !are_used_files_unchanged(spec, results, start);
  }

  void check_same_code(const Results& part) const {
    const auto refuse = [&](std::string_view what, std::string_view theirs, std::string_view ours) {
      if (theirs == ours) return;
      throw InputError(fmt::format(
          "A case was measured with {} {}, and this run has {}. Remove {} to start afresh.", what,
          theirs, ours, folder_.path().string()));
    };
    refuse("peakmark", part.peakmark_version, results_.peakmark_version);
    // A node may have no git.
    if (part.git && results_.git) refuse("commit", part.git->commit, results_.git->commit);
  }

  [[nodiscard]] std::string describe_losses(const JobId& job, const TaskStates& states) const {
    std::string text = fmt::format("Slurm job {} left {} of {} cases unfinished:", job,
                                   awaited_.size(), plan_.cases.size());
    std::size_t named = 0;
    for (const auto& [position, file] : awaited_) {
      if (named++ == kMaxLostNamed) return text + "\n  ...";
      const Case& spec = plan_.cases[position];
      const std::size_t task = task_of_.at(position);
      const auto found = states.find(task);
      const std::string state =
          found != states.end() && found->second.has_ended() ? found->second.name : "lost";
      text += fmt::format("\n  {}: task {} is {}", spec.label(), task, state);
      const fs::path log = log_of(folder_.script(), job, task);
      if (const std::string said = last_line_of(log); !said.empty()) text += "\n    | " + said;
      if (state == "FAILED" && !exists(log))
        text += ", with no log. Does its node share the folder?";
    }
    return text;
  }

  const Plan& plan_;
  const WorkFolder& folder_;
  const SlurmListener& listener_;
  Results& results_;
  // Each by position in the plan.
  std::map<std::size_t, std::size_t> task_of_;
  std::map<std::size_t, fs::path> awaited_;
  std::map<std::size_t, CaseResult> finished_;
  std::optional<JobId> live_job_;
  bool is_taking_over_ = false;  ///< The cases that come in are an earlier run's.
};

}  // namespace

void run_on_slurm(const Plan& plan, const SlurmOptions& options, const fs::path& folder,
                  const SlurmListener& listener, Results& results) {
  const Submission submission{
      .name = plan.name, .at_once = options.at_once, .sbatch_options = sbatch_options(options)};
  for (const char* program : {"sbatch", "squeue", "scancel"}) {
    if (program_file(program)) continue;
    reject("--slurm", fmt::format("There is no {} in PATH. Run this on a machine that can submit "
                                  "jobs, or split the cases with --shard.",
                                  program));
  }
  WorkFolder work(folder, options.resumes);
  SlurmRun run(plan, work, listener, results);
  try {
    run.take_over();
    run.run_the_rest(submission, options.max_tasks.value_or(kUsualMaxTasks));
  } catch (const std::exception&) {
    run.abandon();
    run.hand_over_cases();
    if (!work.job()) {
      work.remove();
    } else {
      listener.on_news(fmt::format(
          "The finished cases and the tasks' logs are in {}. To finish, run the command again{}.",
          folder.string(), options.resumes ? "" : " with --resume"));
    }
    throw;
  }
  run.hand_over_cases();
  work.remove();
}

}  // namespace peakmark

#include "cluster/task.hpp"

#include <chrono>
#include <thread>

#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "cluster/used_files.hpp"
#include "model/results_file.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {
namespace {

/// To cancel a task, Slurm signals each of its processes in turn. A command that got its signal
/// before peakmark did was cut short, and must not be saved as one that crashed or finished.
void throw_if_being_cancelled() {
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  throw_if_interrupted();
}

}  // namespace

void run_task(const TaskList& list, std::size_t task) {
  // Slurm would fall back on /tmp if the node lacked the folder.
  std::filesystem::current_path(list.directory);
  const InterruptWatch watch;
  const ScratchDirectory scratch;
  std::vector<Case> cases;
  for (std::size_t i = task; i < list.items.size(); i += list.task_count) {
    cases.push_back(list.items[i].spec);
  }
  if (cases.empty()) return;
  UsedFiles used(cases, list.items[task].results.parent_path());
  for (std::size_t i = task; i < list.items.size(); i += list.task_count) {
    auto [spec, results_file] = list.items[i];
    // A task that was pre-empted starts again from the top.
    if (exists(results_file)) continue;
    spec.launch.allocator = find_allocator(spec.launch.allocator.name);
    Results results = start_results();
    results.cases.push_back(run_case(spec, {scratch.path()}));
    throw_if_being_cancelled();
    used.save(spec, results.cases[0], results_file);
    write_results(results_file, results);
  }
}

}  // namespace peakmark

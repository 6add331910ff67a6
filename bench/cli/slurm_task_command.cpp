#include "cli/commands.hpp"
#include "cluster/task.hpp"

namespace peakmark {

int slurm_task_command(const SlurmTaskOptions& options) {
  run_task(read_task_list(options.task_list), options.task);
  return kExitFine;
}

}  // namespace peakmark

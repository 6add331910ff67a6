#include "cli/flags.hpp"
#include "cluster/task.hpp"

namespace peakmark {

/// What --slurm runs on each node.
Command slurm_task_command() {
  static std::string list;
  static std::optional<int> task;
  return {.name = "slurm-task",
          .flags = {{"LIST", &list, "", {.is_required = true}},
                    {"TASK", whole_number(&task, 0), "", {.is_required = true}}},
          .run = [] {
            run_task(list, *task);
            return kExitFine;
          }};
}

}  // namespace peakmark

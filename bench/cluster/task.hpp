#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

/// What the tasks of a job array run. They read it instead of the suite, which may have been
/// edited by the time they start.
struct TaskList {
  struct Item {
    Case spec;                      ///< Without what only the submitter needs: its expectations.
    std::filesystem::path results;  ///< Where the finished case goes.
  };

  std::filesystem::path directory;  ///< Where peakmark was started.
  std::size_t task_count = 1;
  std::vector<Item> items;  ///< Dealt to the tasks in turn.
};

/// Throws InputError.
void write_task_list(const std::filesystem::path& path, const TaskList& list);

/// On a node: runs the cases of one task, from 0, and saves each as it finishes. The list only
/// names the allocators, since each node finds its own. Throws InputError and Interrupted.
void run_task(const std::filesystem::path& list_file, std::size_t task);

}  // namespace peakmark

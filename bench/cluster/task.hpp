#pragma once

#include <cstddef>

#include "cluster/task_list.hpp"

namespace peakmark {

/// On a node: runs the cases of one task, from 0, and saves each as it finishes.
/// Throws InputError and Interrupted.
void run_task(const TaskList& list, std::size_t task);

}  // namespace peakmark

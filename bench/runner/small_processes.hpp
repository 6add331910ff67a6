#pragma once

#include <cstddef>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// Leaves `most` processes in their order, and gives the others. The command and those that had a
/// peak stay first, then those that something happened to, and then the largest.
std::vector<Process> take_small_processes(Profile& profile, std::size_t most);

/// Of a job with thousands of processes, joins the smallest into one with the pid 0. The totals of
/// every stack stay.
void join_small_processes(Profile& profile);

}  // namespace peakmark

#pragma once

#include <sys/types.h>

namespace peakmark::probe {

/// Maps the list of absentees, for this image and all that it forks.
void map_absentees(const char* folder);

/// Puts this process on the list: it could not make a record. An unknown id is negative.
void report_absence(pid_t pid, pid_t parent_pid);

}  // namespace peakmark::probe

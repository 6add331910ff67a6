#pragma once

namespace peakmark::probe {

/// Maps the list of absentees, for this image and all that it forks.
void map_absentees(const char* folder);

/// Puts this process on the list: it could not make a record.
void report_absence();

}  // namespace peakmark::probe

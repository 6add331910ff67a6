// Device, pinned and managed memory. It needs a record but not the heap's hooks, so it is known or
// unknown apart from the heap.
#pragma once

#include <string>
#include <vector>

#include "capture/assemble/lives.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

[[nodiscard]] bool is_device_measured(const Life& life);

/// The device metrics of a process, and its devices.
void add_device_figures(const Life& life, Process& process);

/// The case's device metrics and warnings. `lives` are those of the profile's processes, and the
/// heap's totals are already there.
void add_device_totals(const std::vector<Life>& lives, Measurement& measurement);

}  // namespace peakmark

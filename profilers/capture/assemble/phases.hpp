#pragma once

#include <cstdint>

#include "capture/assemble/lives.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

/// Adds a process's phases and their spans. A phase that it died in ends at its death.
/// `start_ns` is when the command started.
void add_phases(const Life& life, bool is_heap_measured, std::int64_t start_ns,
                Measurement& measurement);

}  // namespace peakmark

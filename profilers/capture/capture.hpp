#pragma once

#include "profile/capture_options.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

/// Runs a command once, to the end of its process tree.
/// Throws LaunchError if it cannot start, and Interrupted if an InterruptWatch saw a signal.
[[nodiscard]] Measurement capture(const CaptureOptions& options);

}  // namespace peakmark

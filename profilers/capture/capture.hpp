#pragma once

#include "profile/capture_options.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

/// Runs a command once, to the end of its process tree.
/// Throws LaunchError if it cannot start, and Interrupted if an InterruptWatch saw a signal.
[[nodiscard]] Measurement capture(const CaptureOptions& options);

struct Recovered {
  Measurement measurement;
  std::int64_t last_footprint_bytes = 0;
};

/// What a `capture` with these options has measured so far, or had when peakmark was killed.
/// Gives nothing if its `recovery_folder` has no sample that this version can read.
[[nodiscard]] std::optional<Recovered> recover_capture(CaptureOptions options);

}  // namespace peakmark

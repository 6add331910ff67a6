#pragma once

#include <vector>

#include "capture/records/record_folder.hpp"
#include "capture/watch/sampler.hpp"
#include "profile/capture_options.hpp"
#include "profile/measurement.hpp"
#include "spawn/protocol.hpp"

namespace peakmark {

/// Everything that was seen of a run.
struct Evidence {
  const CaptureOptions& options;
  const spawn::Report& start;
  const std::vector<spawn::Report>& ended;
  const RecordFolder& records;
  const Samples& samples;
};

/// The figures that need no probe, but for the wall time.
void add_kernel_figures(const Evidence& evidence, Measurement& measurement);

/// The heap, the processes and their sites. It also takes the probe's share off the kernel's
/// figures.
void add_probe_figures(const Evidence& evidence, Measurement& measurement);

}  // namespace peakmark

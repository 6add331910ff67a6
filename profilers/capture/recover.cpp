#include "capture/assemble/assemble.hpp"
#include "capture/capture.hpp"
#include "capture/watch/checkpoint.hpp"

namespace peakmark {

std::optional<Recovered> recover_capture(CaptureOptions options) {
  const std::optional<Checkpointed> saved = read_checkpoint(options.recovery_folder);
  if (!saved) return std::nullopt;
  const auto& [progress, samples, wrappers] = *saved;
  options.wrappers = wrappers;
  Recorded recorded = read_kept_records(options.recovery_folder, progress.sample_ns);
  const spawn::Report start{.pid = static_cast<std::int32_t>(progress.pid),
                            .time_ns = progress.start_ns};
  const std::vector<spawn::Report> ended{start};
  const std::set<int> passed_on;
  const Evidence evidence{options, start, ended, recorded, samples, passed_on, INT64_MAX};

  Measurement measurement{.outcome = {Status::killed}};
  if (progress.wait_status >= 0)
    measurement.outcome = outcome_of(static_cast<int>(progress.wait_status));
  Metrics& metrics = measurement.metrics;
  add_probe_metrics(evidence, std::move(recorded.calls), measurement);
  note_killed_children(evidence, measurement.profile);
  // The kernel gives these when a process is waited for.
  for (const char* name : {metric::kPeakRss, metric::kCpu, metric::kRead, metric::kWritten})
    metrics[name].reset();
  for (Process& process : measurement.profile.processes) process.metrics[metric::kPeakRss].reset();
  metrics[metric::kPeakFootprint] = samples.peak_footprint_bytes > 0
                                        ? std::optional<double>(samples.peak_footprint_bytes)
                                        : std::nullopt;
  metrics[metric::kWall] = to_seconds(progress.sample_ns - progress.start_ns);
  if (progress.container_limit_bytes > 0)
    measurement.profile.container_limit_bytes = progress.container_limit_bytes;
  return Recovered{std::move(measurement), samples.footprint_bytes};
}

}  // namespace peakmark

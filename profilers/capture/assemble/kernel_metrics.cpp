#include <sys/wait.h>

#include <algorithm>

#include "base/proc_files.hpp"
#include "capture/assemble/steps.hpp"

namespace peakmark {

Outcome outcome_of(int status) {
  if (WIFSIGNALED(status)) return {.status = Status::killed, .signal_number = WTERMSIG(status)};
  return {WEXITSTATUS(status) == 0 ? Status::ok : Status::failed, WEXITSTATUS(status)};
}

void add_kernel_metrics(const Evidence& evidence, Measurement& measurement) {
  Metrics& metrics = measurement.metrics;
  for (const spawn::Report& ended : evidence.ended) {
    combine(metrics, {{metric::kPeakRss, ended.peak_rss_bytes},
                      {metric::kCpu, to_seconds(ended.cpu_ns)},
                      {metric::kRead, value_if(ended.read_bytes >= 0, ended.read_bytes)},
                      {metric::kWritten, value_if(ended.written_bytes >= 0, ended.written_bytes)}});
  }
  if (!metrics[metric::kRead]) {
    measurement.warnings.emplace_back(
        "Bytes read and written were not measured, because this kernel has no /proc/PID/io.");
  }
  if (!kernel_splits_rss()) {
    measurement.warnings.emplace_back(
        "The footprint was not measured, because this kernel or sandbox (such as gVisor) gives "
        "only the whole RSS of a process. A limit on RSS or on the footprint holds for each "
        "process's RSS by itself.");
  }

  metrics.insert({{metric::kPeakRssAnon, std::nullopt}, {metric::kPeakRssFile, std::nullopt}});
  const auto raise = [&](const char* name, std::optional<double> bytes) {
    metrics[name] = std::max(metrics[name], bytes);
  };
  for (const SampledProcess& process : evidence.samples.processes) {
    // The kernel's mark leaves out a child that nobody waited for.
    raise(metric::kPeakRss, process.peak_rss_bytes);
    raise(metric::kPeakRssAnon, process.peak_anon_bytes);
    raise(metric::kPeakRssFile, process.peak_file_bytes);
  }
  const std::int64_t footprint_bytes = evidence.samples.peak_footprint_bytes;
  metrics[metric::kPeakFootprint] = value_if(footprint_bytes > 0, footprint_bytes);
  metrics[metric::kPeakTreePss] = evidence.samples.peak_tree_pss_bytes;
}

}  // namespace peakmark

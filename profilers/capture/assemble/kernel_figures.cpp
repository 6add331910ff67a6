#include <algorithm>

#include "capture/assemble/assemble.hpp"
#include "capture/assemble/figures.hpp"

namespace peakmark {

void add_kernel_figures(const Evidence& evidence, Measurement& measurement) {
  Metrics& metrics = measurement.metrics;
  for (const spawn::Report& ended : evidence.ended) {
    combine(metrics,
            {{metric::kPeakRss, figure(ended.peak_rss_bytes)},
             {metric::kCpu, to_seconds(ended.cpu_ns)},
             {metric::kRead, figure_if(ended.read_bytes >= 0, ended.read_bytes)},
             {metric::kWritten, figure_if(ended.written_bytes >= 0, ended.written_bytes)}});
  }
  if (!metrics[metric::kRead]) {
    measurement.warnings.emplace_back(
        "Bytes read and written were not measured, because this kernel has no /proc/PID/io.");
  }

  std::optional<double>& rss = metrics[metric::kPeakRss];
  std::optional<double>& anon = metrics[metric::kPeakRssAnon];
  std::optional<double>& file = metrics[metric::kPeakRssFile];
  for (const SampledProcess& process : evidence.samples.processes) {
    // The kernel's figure leaves out a child that nobody waited for.
    rss = std::max(rss, figure(process.peak_rss_bytes));
    anon = std::max(anon, figure(process.peak_anon_bytes));
    file = std::max(file, figure(process.peak_file_bytes));
  }
  metrics[metric::kPeakTreePss] = figure(evidence.samples.peak_tree_pss_bytes);
}

}  // namespace peakmark

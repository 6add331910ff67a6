#include "capture/assemble/phases.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "capture/assemble/device_figures.hpp"
#include "capture/assemble/figures.hpp"

namespace peakmark {
namespace {

record::Phase closed_at_death(record::Phase phase, const Image& image) {
  const record::Header& header = image.header;
  const std::int64_t heap_bytes = header.heap.phase_peak_bytes;
  phase.peak_heap_bytes = std::max(phase.peak_heap_bytes, heap_bytes);
  phase.heap_growth_bytes =
      std::max(phase.heap_growth_bytes, heap_bytes - phase.heap_at_start_bytes);
  phase.peak_mapped_bytes = std::max(phase.peak_mapped_bytes, header.mapped.phase_peak_bytes);
  phase.peak_rss_bytes = std::max(phase.peak_rss_bytes, header.residency.sampled_peak_bytes);
  phase.peak_device_bytes = std::max(phase.peak_device_bytes, header.device.phase_peak_bytes);
  phase.peak_pinned_bytes = std::max(phase.peak_pinned_bytes, header.pinned.phase_peak_bytes);
  phase.peak_managed_bytes = std::max(phase.peak_managed_bytes, header.managed.phase_peak_bytes);
  const bool has_clock = phase.total.wall_ns >= 0 && phase.at_start.wall_ns >= 0;
  phase.total = {
      .wall_ns = has_clock ? phase.total.wall_ns + image.end_ns - phase.at_start.wall_ns : -1,
      .cpu_ns = -1,
      .read_bytes = -1,
      .written_bytes = -1,
      .allocations = phase.total.allocations + image.allocations - phase.at_start.allocations,
      .allocated_bytes =
          phase.total.allocated_bytes + image.allocated_bytes - phase.at_start.allocated_bytes,
      .device_allocations = phase.total.device_allocations + header.device_allocations -
                            phase.at_start.device_allocations};
  return phase;
}

Metrics metrics_of(const record::Phase& phase, const Image& image, bool is_heap_measured) {
  const auto amount = [](std::int64_t value) { return figure_if(value >= 0, value); };
  const auto seconds = [](std::int64_t ns) {
    return ns >= 0 ? std::optional(to_seconds(ns)) : std::nullopt;
  };
  const bool is_counted = is_heap_measured && !image.has(record::kCountsLost);
  return {
      {metric::kPeakHeap, figure_if(is_heap_measured, phase.peak_heap_bytes)},
      {metric::kHeapGrowth, figure_if(is_heap_measured, phase.heap_growth_bytes)},
      {metric::kPeakMapped,
       figure_if(is_heap_measured && !image.has(record::kMappingsLost), phase.peak_mapped_bytes)},
      {metric::kPeakRss, figure_if(phase.peak_rss_bytes > 0, phase.peak_rss_bytes)},
      {metric::kAllocations, amount(is_counted ? phase.total.allocations : -1)},
      {metric::kAllocated, amount(is_counted ? phase.total.allocated_bytes : -1)},
      {metric::kWall, seconds(phase.total.wall_ns)},
      {metric::kCpu, seconds(phase.total.cpu_ns)},
      {metric::kRead, amount(phase.total.read_bytes)},
      {metric::kWritten, amount(phase.total.written_bytes)},
  };
}

Metrics device_metrics_of(const record::Phase& phase, bool is_measured) {
  return {
      {metric::kPeakDevice, figure_if(is_measured, phase.peak_device_bytes)},
      {metric::kPeakPinned, figure_if(is_measured, phase.peak_pinned_bytes)},
      {metric::kPeakManaged, figure_if(is_measured, phase.peak_managed_bytes)},
      {metric::kDeviceAllocations, figure_if(is_measured, phase.total.device_allocations)},
  };
}

AllocatorStatistics statistics_at(const record::Mark& mark) {
  AllocatorStatistics statistics;
  for (std::size_t i = 0; mark.has_statistics != 0 && i < mark.statistics.size(); ++i) {
    const auto bytes = std::min<std::uint64_t>(mark.statistics[i], kMostRecordedValue);
    statistics[record::kJemallocStatistics[i]] = static_cast<std::int64_t>(bytes);
  }
  return statistics;
}

}  // namespace

void add_phases(const Life& life, bool is_heap_measured, std::int64_t start_ns,
                Measurement& measurement) {
  std::vector<Phase>& phases = measurement.phases;
  for (const Image* image : life.images) {
    for (const auto& [name, figures] : image->phases) {
      auto phase = std::ranges::find(phases, name, &Phase::name);
      if (phase == phases.end()) phase = phases.insert(phase, {.name = name});
      const record::Phase closed =
          figures.open_count != 0 ? closed_at_death(figures, *image) : figures;
      combine(phase->metrics, metrics_of(closed, *image, is_heap_measured));
      combine(phase->metrics, device_metrics_of(closed, is_device_measured(life)));
    }
    for (const record::Span& span : image->spans) {
      const std::int64_t from_ns = std::max(span.start.time_ns, start_ns);
      const std::int64_t to_ns = span.end.time_ns != 0 ? span.end.time_ns : image->end_ns;
      measurement.profile.phase_spans.push_back(
          {.name = image->phases[span.phase - 1].name,
           .pid = life.pid,
           .start_seconds = to_seconds(from_ns - start_ns),
           .end_seconds = to_seconds(std::max(from_ns, to_ns) - start_ns),
           .allocator_at_start = statistics_at(span.start),
           .allocator_at_end = statistics_at(span.end)});
    }
  }
}

}  // namespace peakmark

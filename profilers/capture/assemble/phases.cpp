#include <algorithm>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

Metrics metrics_of(record::Phase phase, const ProcessTrace& trace, const Image& image) {
  if (phase.open_count != 0) {
    phase.raise_peaks(image.header.levels, image.header.residency.sampled_peak_bytes);
    phase.add_span(image.at_end);
  }
  const auto seconds = [](std::int64_t ns) {
    return ns >= 0 ? std::optional(to_seconds(ns)) : std::nullopt;
  };
  const record::Counters& total = phase.total;
  Metrics metrics = counted_metrics(trace, image, phase.peak_bytes, total);
  metrics.insert({
      {metric::kHeapGrowth, value_if(trace.unmeasured_reason.empty(), phase.heap_growth_bytes)},
      {metric::kPeakRss, value_if(phase.peak_rss_bytes > 0, phase.peak_rss_bytes)},
      {metric::kWall, seconds(total.wall_ns)},
      {metric::kCpu, seconds(total.cpu_ns)},
      {metric::kRead, value_if(total.read_bytes >= 0, total.read_bytes)},
      {metric::kWritten, value_if(total.written_bytes >= 0, total.written_bytes)},
  });
  return metrics;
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

void add_phases(const ProcessTrace& trace, std::int64_t start_ns, Measurement& measurement) {
  std::vector<Phase>& phases = measurement.phases;
  for (const Image* image : trace.images) {
    for (const auto& recorded : image->phases) {
      auto phase = std::ranges::find(phases, recorded.text, &Phase::name);
      if (phase == phases.end()) phase = phases.insert(phase, {.name = recorded.text});
      combine(phase->metrics, metrics_of(recorded, trace, *image));
    }
    for (const record::Span& span : image->spans) {
      const std::int64_t from_ns = std::max(span.start.time_ns, start_ns);
      const std::int64_t to_ns = span.end.time_ns != 0 ? span.end.time_ns : image->at_end.wall_ns;
      measurement.profile.phase_spans.push_back(
          {.name = image->phases[span.phase - 1].text,
           .pid = trace.pid,
           .start_seconds = to_seconds(from_ns - start_ns),
           .end_seconds = to_seconds(std::max(from_ns, to_ns) - start_ns),
           .allocator_at_start = statistics_at(span.start),
           .allocator_at_end = statistics_at(span.end)});
    }
  }
}

}  // namespace peakmark

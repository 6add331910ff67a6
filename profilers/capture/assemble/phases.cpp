#include <algorithm>
#include <map>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

record::Phase ended(record::Phase phase, const Image& image) {
  if (phase.open_count != 0) {
    phase.raise_peaks(image.header.levels, image.header.residency.sampled_peak_bytes);
    phase.add_span(image.at_end);
  }
  return phase;
}

Metrics metrics_of(const record::Phase& phase, const ProcessTrace& trace, const Image& image) {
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

/// Sites are published in steps, so theirs may be more than `peak.bytes`: the smallest give way.
std::vector<Holder> holders_at(const PhasePeak& peak, std::uint32_t phase, const Image& image,
                               const std::vector<StackId>& stack_of_node) {
  std::vector<Holder> holders;
  for (const record::PhaseHolders& list : image.phase_holders) {
    if (list.phase != phase || list.memory != peak.memory) continue;
    holders.clear();
    std::int64_t left = peak.bytes;
    for (const record::Holder& holder : list.holders) {
      const StackId stack = stack_of_node[image.sites[holder.site].stack];
      const std::int64_t bytes = std::min(holder.bytes, left);
      if (bytes == 0 || stack == kNoStack) continue;
      // Sites that differ only inside Python's interpreter have one stack.
      auto same = std::ranges::find(holders, stack, &Holder::stack);
      if (same == holders.end()) same = holders.insert(same, {stack});
      same->bytes += bytes;
      left -= bytes;
    }
  }
  std::ranges::stable_sort(holders, std::greater(), &Holder::bytes);
  return holders;
}

}  // namespace

std::vector<PhasePeak> phase_peaks_of(const std::vector<ProcessTrace>& traces,
                                      const std::vector<Phase>& phases,
                                      const std::vector<StackId>& stack_of_node) {
  std::map<std::pair<std::string_view, Memory>, PhasePeak> highest;
  for (const ProcessTrace& trace : traces) {
    for (const Image* image : trace.images) {
      for (std::uint32_t number = 1; number <= image->phases.size(); ++number) {
        const auto& recorded = image->phases[number - 1];
        const PerMemory<std::int64_t> peak_bytes = ended(recorded, *image).peak_bytes;
        for (const Memory memory : kMemories) {
          const auto [entry, is_new] = highest.try_emplace({recorded.text, memory});
          PhasePeak& peak = entry->second;
          if (!is_new && peak_bytes[memory] <= peak.bytes) continue;
          peak = {recorded.text, memory, trace.pid, peak_bytes[memory]};
          peak.holders = holders_at(peak, number, *image, stack_of_node);
        }
      }
    }
  }
  std::vector<PhasePeak> peaks;
  for (const Phase& phase : phases) {
    for (const Memory memory : kMemories) {
      const std::optional<double> bytes = value_of(phase.metrics, peak_metric(memory));
      if (bytes > 0 || (bytes && memory == Memory::heap)) {
        peaks.push_back(std::move(highest.at({phase.name, memory})));
      }
    }
  }
  return peaks;
}

void add_phases(const ProcessTrace& trace, std::int64_t start_ns, Measurement& measurement) {
  std::vector<Phase>& phases = measurement.phases;
  for (const Image* image : trace.images) {
    for (const auto& recorded : image->phases) {
      auto phase = std::ranges::find(phases, recorded.text, &Phase::name);
      if (phase == phases.end()) phase = phases.insert(phase, {.name = recorded.text});
      combine(phase->metrics, metrics_of(ended(recorded, *image), trace, *image));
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

#include <fmt/format.h>

#include <algorithm>

#include "capture/assemble/steps.hpp"
#include "symbols/allocator_insides.hpp"
#include "symbols/allocators.hpp"
#include "symbols/missing_names.hpp"

namespace peakmark {
namespace {

/// The device hooks count it, so it may be known when the heap is not, and the other way round.
bool is_from_device_hooks(std::string_view name) {
  const auto* const kind = std::ranges::find(kMemoryKinds, name, &MemoryKind::peak_metric);
  return kind != kMemoryKinds.end() ? kind->is_from_device_hooks
                                    : name == metric::kDeviceAllocations;
}

Metrics metrics_of(const ProcessTrace& trace) {
  static const Image kNoImage;
  Metrics metrics;
  for (const Image* image : trace.images.empty() ? std::vector{&kNoImage} : trace.images) {
    PerMemory<std::int64_t> peak_bytes{};
    for (const Memory memory : kMemories) peak_bytes[memory] = image->peak_of(memory);
    combine(metrics, counted_metrics(trace, *image, peak_bytes, image->at_end));
    metrics[metric::kLeaked] =
        value_if(metrics[metric::kAllocations].has_value(), image->live_bytes);
  }
  return metrics;
}

/// The case's metrics are those of the processes that were measured, unless one that was not may
/// have had the peak: a static `ldconfig` in a build must not cost the compiler's metrics, and a
/// shell around a static program must not pass for it.
Metrics totals_of(const std::vector<ProcessTrace>& traces,
                  std::optional<std::int64_t> peak_rss_bytes) {
  Metrics totals;
  Metrics measured;
  for (const ProcessTrace& trace : traces) {
    const Metrics own = metrics_of(trace);
    combine(totals, own);
    for (const auto& [name, value] : own) {
      const bool is_left_out = is_from_device_hooks(name) ? is_device_bystander(trace)
                                                          : !trace.unmeasured_reason.empty();
      if (!is_left_out) combine(measured, {{name, value}});
    }
  }
  const double measured_bytes = value_of(measured, metric::kPeakHeap).value_or(0) +
                                value_of(measured, metric::kPeakMapped).value_or(0);
  // One that was too brief for a sample is taken to be as small as programs come, unless the
  // kernel's mark is no other's, and their heaps do not explain it either.
  constexpr std::int64_t kSmallestProgramBytes = 1 << 20;
  const bool is_mark_explained =
      std::ranges::count(traces, peak_rss_bytes, &ProcessTrace::peak_rss_bytes) != 0;
  const std::int64_t unsampled_bytes =
      is_mark_explained ? kSmallestProgramBytes : peak_rss_bytes.value_or(0) / 2;
  const auto may_have_peak = [&](const ProcessTrace& trace) {
    return !trace.unmeasured_reason.empty() &&
           static_cast<double>(trace.peak_rss_bytes.value_or(unsampled_bytes)) >= measured_bytes;
  };
  if (std::ranges::any_of(traces, may_have_peak)) return totals;
  measured.merge(totals);
  return measured;
}

void note_bound_allocator(const Image& largest, const Allocator& asked, Measurement& measurement) {
  if (largest.allocator.empty()) return;
  const Allocator& bound =
      measurement.bound_allocator.emplace(identify_allocator(largest.allocator));
  if (bound.name == asked.name) return;
  measurement.warnings.push_back(
      fmt::format("The program used {} ({}), not {}: it links or preloads that itself.", bound.name,
                  bound.library.string(), asked.name));
}

void add_timeline(const Samples& samples, Metrics& metrics, Profile& profile) {
  profile.timeline = samples.timeline.points();
  for (const auto& [memory, line] : kTimelineMemories) {
    if (metrics[peak_metric(memory)]) continue;
    for (TimelinePoint& point : profile.timeline) (point.*line).reset();
  }
  // With one process the exact peak is the tree's, whatever the samples say.
  std::optional<double>& tree_peak = metrics[metric::kPeakTreeHeap] = metrics[metric::kPeakHeap];
  if (tree_peak && profile.processes.size() > 1) {
    tree_peak = std::max(*tree_peak, static_cast<double>(samples.peak_tree_heap_bytes));
  }
}

}  // namespace

Metrics counted_metrics(const ProcessTrace& trace, const Image& image,
                        const PerMemory<std::int64_t>& peak_bytes,
                        const record::Counters& counters) {
  // An allocator that bypasses the probe would also pass its own mappings off as the program's.
  const bool has_heap = trace.unmeasured_reason.empty();
  const bool has_counts = has_heap && !image.has(record::kCountsLost);
  const bool has_devices = is_device_measured(trace);
  Metrics metrics{{metric::kAllocations, value_if(has_counts, counters.allocations)},
                  {metric::kAllocated, value_if(has_counts, counters.allocated_bytes)},
                  {metric::kDeviceAllocations, value_if(has_devices, counters.device_allocations)}};
  for (const MemoryKind& kind : kMemoryKinds) {
    metrics[kind.peak_metric] =
        value_if(kind.is_from_device_hooks ? has_devices : has_heap, peak_bytes[kind.memory]);
  }
  if (image.has(record::kMappingsLost)) metrics[metric::kPeakMapped].reset();
  return metrics;
}

void add_probe_metrics(const Evidence& evidence, CallTree calls, Measurement& measurement) {
  const auto& [options, start, ended, records, samples, passed_on, ending_ns] = evidence;
  std::vector<ProcessTrace> traces =
      join_traces({{start.pid, start.time_ns}, options.command[0]}, records.images,
                  records.unrecorded_forks, samples.processes);
  if (traces[0].images.empty()) traces[0].command = options.command;
  find_blind_spots(traces, measurement.warnings);
  const std::optional<std::int64_t> peak_rss_bytes = work_out_peak_rss(traces, ended);
  CallTree::Named named = std::exchange(calls, {}).name();
  pass_over_allocators(named.table, options.wrappers, named.warnings);
  Profile& profile = measurement.profile;
  profile.has_stacks = options.probe == ProbeMode::stacks;
  profile.stacks = std::move(named.table);

  const Image* largest = nullptr;
  for (const ProcessTrace& trace : traces) {
    Process& process = profile.processes.emplace_back(Process{
        .pid = trace.pid,
        .parent_pid = trace.parent_pid,
        .command = trace.command,
        .start_seconds = to_seconds(std::max(trace.start_ns, start.time_ns) - start.time_ns),
        .metrics = metrics_of(trace),
        .unmeasured_reason = trace.unmeasured_reason,
        .failed_allocations = failures_of(trace, named.stack_of_node)});
    process.metrics[metric::kPeakRss] = trace.peak_rss_bytes;
    add_devices(trace, process, measurement.warnings);
    add_phases(trace, start.time_ns, measurement);
    if (profile.has_stacks)
      process.sites = sites_of(trace, named.stack_of_node, samples.explained_rss);
    std::erase_if(process.sites,
                  [&](const Site& site) { return !process.metrics[peak_metric(site.memory)]; });
    if (!trace.unmeasured_reason.empty()) continue;
    measurement.has_bundled_heap |= trace.has(record::kBundledHeap);
    if (trace.images.back()->has(record::kForked)) {
      process.metrics[metric::kInheritedHeap] = trace.images.back()->header.inherited_heap_bytes;
    }
    for (const Image* image : trace.images) {
      if (largest == nullptr || image->peak_of(Memory::heap) > largest->peak_of(Memory::heap))
        largest = image;
    }
  }

  if (profile.has_stacks) {
    profile.holders = holders_of(traces, samples, profile.stacks, named.stack_of_node);
    profile.phase_peaks = phase_peaks_of(traces, measurement.phases, named.stack_of_node);
  }
  if (profile.has_stacks && options.has_timelapse) {
    profile.timelapse = timelapse_of(traces, samples.moments, start.time_ns, profile.processes,
                                     named.stack_of_node);
  }

  if (options.loop_iterations) {
    measurement.loop = loop_of(traces, profile.stacks, named.stack_of_node);
  }

  Metrics& metrics = measurement.metrics;
  metrics[metric::kPeakRss] = peak_rss_bytes;
  metrics.merge(totals_of(traces, peak_rss_bytes));
  for (std::optional<double>& read = metrics[metric::kRead]; const Image& image : records.images) {
    if (read) read = std::max(*read - static_cast<double>(image.header.probe_read_bytes), 0.0);
    measurement.bytecode_bytes = std::max(measurement.bytecode_bytes, image.header.bytecode_bytes);
  }
  add_timeline(samples, metrics, profile);
  if (metrics[metric::kPeakHeap] && largest != nullptr) {
    note_bound_allocator(*largest, options.allocator, measurement);
    if (samples.explained_rss) profile.rss_breakdown = samples.explained_rss->breakdown;
  }
  warn_of_unknown_python(records.images, measurement.warnings);
  warn_of_truncation(records.images, measurement.warnings);
  std::ranges::move(named.warnings, std::back_inserter(measurement.warnings));
  warn_of_missing_names(profile, measurement.warnings);
}

}  // namespace peakmark

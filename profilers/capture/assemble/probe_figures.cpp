#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "capture/assemble/assemble.hpp"
#include "capture/assemble/blind_spots.hpp"
#include "capture/assemble/device_figures.hpp"
#include "capture/assemble/figures.hpp"
#include "capture/assemble/peak_rss.hpp"
#include "capture/assemble/phases.hpp"
#include "capture/assemble/sites.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {
namespace {

constexpr std::array kCounted = {metric::kPeakHeap, metric::kPeakMapped, metric::kAllocations,
                                 metric::kAllocated, metric::kLeaked};

/// An allocator that bypasses the probe would also pass its own mappings off as the program's.
Metrics uncounted_metrics() {
  Metrics metrics;
  for (const char* name : kCounted) metrics[name].reset();
  return metrics;
}

Metrics counted_metrics(const Life& life) {
  Metrics metrics;
  for (const Image* image : life.images) {
    const bool is_counted = !image->has(record::kCountsLost);
    const bool has_mappings = !image->has(record::kMappingsLost);
    const std::int64_t leaked_bytes = image == life.images.back() ? image->live_bytes : 0;
    combine(metrics,
            {{metric::kPeakHeap, figure(image->header.heap.peak_bytes)},
             {metric::kPeakMapped, figure_if(has_mappings, image->header.mapped.peak_bytes)},
             {metric::kAllocations, figure_if(is_counted, image->allocations)},
             {metric::kAllocated, figure_if(is_counted, image->allocated_bytes)},
             {metric::kLeaked, figure_if(is_counted, leaked_bytes)}});
  }
  if (life.images.back()->has(record::kForked)) {
    metrics[metric::kInheritedHeap] = figure(life.images.back()->header.inherited_heap_bytes);
  }
  return metrics;
}

std::vector<std::string> command_of(const Life& life) {
  if (!life.unrecorded_program) return life.images.back()->command;
  if (life.was_identified()) return life.sampled->command;
  return {*life.unrecorded_program};
}

/// The case's figures are those of the processes that were measured, unless one that was not may
/// have had the peak: a static `ldconfig` in a build must not cost the compiler's figures, and a
/// shell around a static program must not pass for it.
void add_totals(const Profile& profile, Metrics& metrics) {
  Metrics totals;
  for (const Process& process : profile.processes) {
    if (!process.unmeasured_reason.empty()) continue;
    for (const char* name : kCounted) combine(totals, {{name, value_of(process.metrics, name)}});
  }
  const double measured_bytes = value_of(totals, metric::kPeakHeap).value_or(0) +
                                value_of(totals, metric::kPeakMapped).value_or(0);
  // One that was too brief for a sample is taken to be small if the others explain the RSS.
  const double unsampled_bytes = metrics[metric::kPeakRss].value_or(0) / 2;
  const auto may_have_peak = [&](const Process& process) {
    return !process.unmeasured_reason.empty() &&
           value_of(process.metrics, metric::kPeakRss).value_or(unsampled_bytes) >= measured_bytes;
  };
  metrics.merge(std::ranges::any_of(profile.processes, may_have_peak) ? uncounted_metrics()
                                                                      : totals);
}

void warn_of_unmeasured(const Profile& profile, std::vector<std::string>& warnings) {
  constexpr std::size_t kMostNamed = 5;
  std::map<std::string, std::string> reason_by_program;
  for (const Process& process : profile.processes) {
    if (process.unmeasured_reason.empty()) continue;
    const bool has_name = !process.command.empty() && !process.command[0].empty();
    reason_by_program.emplace(has_name ? process.command[0] : "a process",
                              process.unmeasured_reason);
  }
  std::size_t named = 0;
  for (const auto& [program, reason] : reason_by_program) {
    if (named++ == kMostNamed) {
      warnings.push_back(fmt::format("Nor was the heap of {} more programs measured.",
                                     reason_by_program.size() - kMostNamed));
      return;
    }
    warnings.push_back(fmt::format("The heap of {} was not measured: {}.", program, reason));
  }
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

void subtract_probe_reads(const std::vector<Image>& images, Metrics& metrics) {
  std::optional<double>& read = metrics[metric::kRead];
  for (const Image& image : images) {
    if (read) read = std::max(*read - static_cast<double>(image.header.probe_read_bytes), 0.0);
  }
}

void add_timeline(const Samples& samples, Measurement& measurement) {
  Metrics& metrics = measurement.metrics;
  std::vector<TimelinePoint>& timeline = measurement.profile.timeline;
  timeline = samples.timeline.points();
  if (const std::optional<double> peak = metrics[metric::kPeakHeap]) {
    // With one process the exact peak is the tree's, whatever the samples say.
    const bool is_alone = measurement.profile.processes.size() == 1;
    metrics[metric::kPeakTreeHeap] =
        is_alone ? peak : std::max(peak, figure(samples.peak_tree_heap_bytes));
    return;
  }
  metrics[metric::kPeakTreeHeap].reset();
  for (TimelinePoint& point : timeline) {
    point.heap_bytes.reset();
    point.mapped_bytes.reset();
  }
}

}  // namespace

void add_probe_figures(const Evidence& evidence, Measurement& measurement) {
  const auto& [options, start, ended, records, samples] = evidence;
  const Image::Launch command{options.command[0], start.pid, start.time_ns};
  const std::vector<Life> lives =
      join_lives(command, records.images, records.absentees, samples.processes);
  const PeakRss peak_rss = work_out_peak_rss(lives, ended);
  CallTree::Named named = records.calls.name();
  Profile& profile = measurement.profile;
  profile.has_stacks = options.probe == ProbeMode::stacks;
  profile.stacks = std::move(named.table);

  BlindSpots blind_spots;
  const Image* largest = nullptr;
  for (const Life& life : lives) {
    const bool is_unrecorded_command = profile.processes.empty() && life.images.empty();
    Process process{
        .pid = life.pid,
        .parent_pid = life.parent_pid,
        .command = is_unrecorded_command ? options.command : command_of(life),
        .start_seconds = to_seconds(std::max(life.start_ns, start.time_ns) - start.time_ns),
        .unmeasured_reason = blind_spots.unmeasured_reason(life),
        .failed_allocations = failures_of(life, named.stack_of_node)};
    const bool is_heap_measured = process.unmeasured_reason.empty();
    process.metrics = is_heap_measured ? counted_metrics(life) : uncounted_metrics();
    process.metrics[metric::kPeakRss] = figure(peak_rss.of_life[profile.processes.size()]);
    add_device_figures(life, process);
    if (profile.has_stacks) {
      process.sites = sites_of(life, named.stack_of_node, samples.explained_rss);
      std::erase_if(process.sites, [&](const Site& site) {
        return !value_of(process.metrics, peak_metric(site.memory));
      });
    }
    add_phases(life, is_heap_measured, start.time_ns, measurement);
    for (const Image* image : life.images) {
      measurement.bytecode_bytes =
          std::max(measurement.bytecode_bytes, image->header.bytecode_bytes);
      const bool is_larger =
          largest == nullptr || image->header.heap.peak_bytes > largest->header.heap.peak_bytes;
      if (is_heap_measured && is_larger) largest = image;
    }
    profile.processes.push_back(std::move(process));
  }

  measurement.metrics[metric::kPeakRss] = figure(peak_rss.largest);
  subtract_probe_reads(records.images, measurement.metrics);
  add_totals(profile, measurement.metrics);
  add_timeline(samples, measurement);
  warn_of_unmeasured(profile, measurement.warnings);
  add_device_totals(lives, measurement);
  if (measurement.metrics[metric::kPeakHeap] && largest != nullptr) {
    note_bound_allocator(*largest, options.allocator, measurement);
    if (samples.explained_rss) profile.rss_breakdown = samples.explained_rss->breakdown;
  }
  std::ranges::move(truncation_warnings(records.images), std::back_inserter(measurement.warnings));
  std::ranges::move(named.warnings, std::back_inserter(measurement.warnings));
}

}  // namespace peakmark

#include "present/wording/profile_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr double kNearPeakShare = 0.95;
constexpr double kNotableBytes = 1 << 20;

bool looks_like_a_copy(const FailedAllocation& failure) {
  const auto request = static_cast<double>(failure.bytes);
  // One more of many equal chunks is no copy.
  const bool is_large =
      request >= kNotableBytes && request >= static_cast<double>(failure.live_bytes) / 8;
  return is_large && std::ranges::any_of(failure.holders, [&](const Holder& holder) {
           return std::abs(static_cast<double>(holder.bytes) - request) <= request / 1000;
         });
}

/// What follows an amount. Nothing for the heap, which is the usual case.
std::string of_memory(const FailedAllocation& failure) {
  return failure.memory == Memory::heap ? ""
                                        : fmt::format(" of {} memory", name_of(failure.memory));
}

}  // namespace

std::string describe_peaks(const Metrics& metrics) {
  std::vector<std::string> peaks;
  const auto add = [&](const char* name, const char* after_size) {
    const std::optional<double> bytes = value_of(metrics, name);
    if (bytes > 0 || (bytes && metric_named(name).column_from == columns::kAlways)) {
      peaks.push_back(format_bytes(*bytes) + " " + after_size);
    }
  };
  for (const bool is_of_device : {false, true}) {
    for (const MemoryKind& kind : kMemoryKinds) {
      if (kind.is_from_device_hooks == is_of_device) add(kind.peak_metric, kind.after_size);
    }
    if (!is_of_device) add(metric::kPeakRss, "of RSS");
  }
  const std::optional<double> footprint = value_of(metrics, metric::kPeakFootprint);
  const std::string lead = footprint ? "a footprint of " + format_bytes(*footprint) : "";
  if (peaks.empty()) return footprint ? "peaked at " + lead : "was not measured";
  const std::string last = peaks.back();
  peaks.pop_back();
  return fmt::format("peaked at {}{}{}{}{}", lead, footprint ? ", with " : "",
                     fmt::join(peaks, ", "), peaks.empty() ? "" : " and ", last);
}

std::string describe_run(const CaseResult& result, const Metrics& metrics) {
  if (!has_fault(result)) {
    const bool is_of_one =
        result.profile.processes.size() > 1 && value_of(metrics, metric::kPeakFootprint);
    const bool is_running = result.outcome.status == Status::running;
    return (is_running ? "is still running. So far it has " : "") + describe_peaks(metrics) +
           (is_of_one ? " in one process" : "");
  }
  const FailedAllocation* const failure = main_failure(result.profile);
  if (failure == nullptr || result.out_of_memory) return describe_outcome(result);
  return describe_outcome(result) + (failure->was_refused ? " after an allocation was refused"
                                                          : " after an allocation failed");
}

std::string describe_totals(const Metrics& metrics, const Outcome& outcome) {
  const auto figure = [&](const char* name) {
    return format_metric(name, value_of(metrics, name));
  };
  const bool is_running = outcome.status == Status::running;
  const char* const fate = is_running ? "is live now"
                           : outcome.exit_code || outcome.status == Status::ok
                               ? "was never freed"
                               : "was live when it died";
  std::string text = value_of(metrics, metric::kWall)
                         ? (is_running ? "It has run for " : "It ran for ") + figure(metric::kWall)
                         : "Its time was not measured";
  if (value_of(metrics, metric::kAllocations)) {
    text += fmt::format(". Allocations: {}, of {} in all; {} {}", figure(metric::kAllocations),
                        figure(metric::kAllocated), figure(metric::kLeaked), fate);
  }
  return text + ".";
}

std::vector<BlamedLine> peak_lines(const Profile& profile) {
  const std::vector<PeakSite> sites = peak_sites(profile, 0);
  std::vector<BlamedLine> lines;
  for (const Memory memory : kMemories) {
    std::vector<Holder> holders;
    double total = 0;
    for (const auto& [process, site] : sites) {
      if (site->memory != memory || site->bytes_at_peak <= 0) continue;
      holders.push_back({site->stack, site->bytes_at_peak});
      total += static_cast<double>(site->bytes_at_peak);
    }
    for (BlamedLine& line : blame_lines(profile.stacks, holders, std::string(name_of(memory)))) {
      line.share = fmt::format("{:.1f}%", line.bytes / total * 100);
      lines.push_back(std::move(line));
    }
  }
  std::ranges::stable_sort(lines, std::greater(), &BlamedLine::bytes);
  return lines;
}

std::vector<BlamedLine> phase_lines(const StackTable& stacks, const PhasePeak& peak,
                                    std::size_t top) {
  const std::string label(name_of(peak.memory));
  std::vector<BlamedLine> lines = blame_lines(stacks, peak.holders, label);
  if (top != 0 && lines.size() > top) lines.resize(top);
  const auto total = static_cast<double>(peak.bytes);
  BlamedLine rest{.label = label, .bytes = total, .what = "smaller holders"};
  for (const BlamedLine& line : lines) rest.bytes -= line.bytes;
  if (rest.bytes > 0) lines.push_back(rest);
  for (BlamedLine& line : lines) {
    line.share = fmt::format("{:.1f}%", line.bytes / std::max(total, 1.0) * 100);
  }
  return lines;
}

std::vector<const FailedAllocation*> failures_of(const Profile& profile) {
  std::vector<const FailedAllocation*> failures;
  for (const Process& process : profile.processes) {
    for (const FailedAllocation& failure : process.failed_allocations) failures.push_back(&failure);
  }
  std::ranges::reverse(failures);
  std::ranges::stable_sort(failures, std::greater(), &FailedAllocation::was_refused);
  return failures;
}

const FailedAllocation* main_failure(const Profile& profile) {
  const std::vector<const FailedAllocation*> failures = failures_of(profile);
  return failures.empty() ? nullptr : failures[0];
}

std::vector<BlamedLine> failure_lines(const StackTable& stacks, const FailedAllocation& failure,
                                      std::size_t most_holders) {
  std::vector<BlamedLine> lines =
      blame_lines(stacks, {{failure.stack, 0}}, failure.was_refused ? "refused" : "failed");
  lines[0].bytes = static_cast<double>(failure.bytes);
  for (BlamedLine& line : blame_lines(stacks, failure.holders, "live")) {
    if (lines.size() <= most_holders) lines.push_back(std::move(line));
  }
  return lines;
}

bool has_survived(const Outcome& outcome) {
  return outcome.status == Status::ok || outcome.status == Status::running ||
         (outcome.status == Status::over_budget && outcome.exit_code == 0);
}

std::string describe_failure(const FailedAllocation& failure, const Outcome& outcome) {
  // A cache that is refused gives back what it does not need, and asks again.
  if (has_survived(outcome)) {
    return fmt::format("It carried on after a request for {}{} {}.",
                       format_bytes(static_cast<double>(failure.bytes)), of_memory(failure),
                       failure.was_refused ? "was refused" : "failed");
  }
  return fmt::format(
      "It needs at least {}{}.{}", format_bytes(static_cast<double>(failure.needed_bytes)),
      of_memory(failure),
      looks_like_a_copy(failure) ? " The request is the size of a live block: a full copy?" : "");
}

std::vector<RssPart> rss_parts(const RssBreakdown& rss) {
  std::vector<RssPart> parts = {{rss.touched_heap_bytes, "heap"},
                                {rss.allocator_slack_bytes, "allocator slack"},
                                {rss.mapped_bytes, "mappings"},
                                {rss.file_bytes, "files"},
                                {rss.stack_bytes, "stacks"},
                                {rss.static_data_bytes, "static data"},
                                {rss.probe_bytes, "peakmark"},
                                {rss.inherited_heap_bytes, "inherited heap"},
                                {rss.shared_bytes.value_or(0), "shared memory"},
                                {rss.written_file_bytes.value_or(0), "written file pages"}};
  std::ranges::stable_sort(parts, std::greater());
  parts.emplace_back(rss.remainder_bytes, "other");
  std::erase_if(parts, [](const RssPart& part) { return part.first == 0; });
  return parts;
}

std::string describe_rss_sample(const Profile& profile, const RssBreakdown& rss,
                                const Metrics& metrics) {
  std::string line = "Sampled RSS";
  if (profile.processes.size() > 1) line += fmt::format(" of pid {}", rss.pid);
  const double share = static_cast<double>(rss.rss_bytes - rss.probe_bytes) /
                       value_of(metrics, metric::kPeakRss).value_or(0);
  if (share < kNearPeakShare) line += fmt::format(", at {:.0f}% of the peak,", share * 100);
  return line;
}

std::string describe_untouched_heap(const RssBreakdown& rss) {
  const auto bytes = static_cast<double>(rss.untouched_heap_bytes);
  if (bytes < kNotableBytes) return "";
  return fmt::format("Another {} of heap had been requested but was not resident then.",
                     format_bytes(bytes));
}

std::vector<std::string> describe_devices(const Profile& profile) {
  const Process* const process = profile.largest_process(metric::kPeakDevice);
  if (process == nullptr) return {};
  std::vector<DeviceUse> devices = process->devices;
  std::ranges::stable_sort(devices, std::greater(), &DeviceUse::peak_bytes);
  std::vector<std::string> lines(devices.size());
  std::ranges::transform(devices, lines.begin(), [](const DeviceUse& device) {
    return fmt::format("{}: {}{} at most, from {}.{}", device.name,
                       device.is_estimate ? "an estimated " : "",
                       format_bytes(static_cast<double>(device.peak_bytes)),
                       counted(static_cast<std::size_t>(device.allocations), "allocation"),
                       device.shares_host_memory ? " It shares the host's memory." : "");
  });
  return lines;
}

std::string command_of(const Process& process) {
  if (process.count == 1) return fmt::format("{}", fmt::join(process.command, " "));
  return counted(static_cast<std::size_t>(process.count), "other") +
         ", with the largest one's peak";
}

std::string describe_processes(const Profile& profile, const Metrics& metrics) {
  std::vector<std::string> held;
  for (const auto& [name, noun] :
       {std::pair(metric::kPeakTreeHeap, "heap"), std::pair(metric::kPeakTreePss, "PSS")}) {
    if (const auto bytes = value_of(metrics, name)) {
      held.push_back(fmt::format("{} of {}", format_bytes(*bytes), noun));
    }
  }
  return fmt::format(
      "{} {}.", counted(profile.process_count(), "process"),
      held.empty() ? "ran" : fmt::format("together held {} (sampled)", fmt::join(held, " and ")));
}

}  // namespace peakmark

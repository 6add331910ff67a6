#include "cli/profile_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "cli/site_table.hpp"
#include "cli/table.hpp"
#include "cli/wording.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

// As many as leave room on one screen for the rest.
constexpr std::size_t kShownLines = 7;
constexpr std::size_t kShownProcesses = 3;
constexpr std::size_t kShownDevices = 4;
constexpr std::size_t kShownHolders = 3;
constexpr double kNearPeakShare = 0.95;
constexpr double kNotableBytes = 1 << 20;

/// The latest, though a refusal by the limit goes before any other failure.
const FailedAllocation* main_failure(const Profile& profile) {
  const FailedAllocation* chosen = nullptr;
  for (const Process& process : profile.processes) {
    for (const FailedAllocation& failure : process.failed_allocations) {
      if (chosen == nullptr || failure.was_refused || !chosen->was_refused) chosen = &failure;
    }
  }
  return chosen;
}

BlamedLine request_line(const StackTable& stacks, const FailedAllocation& failure) {
  BlamedLine line =
      blame_lines(stacks, {{failure.stack, 0}}, failure.was_refused ? "refused" : "failed")[0];
  line.bytes = static_cast<double>(failure.bytes);
  return line;
}

bool looks_like_a_copy(const FailedAllocation& failure) {
  const auto request = static_cast<double>(failure.bytes);
  // One more of many equal chunks is no copy.
  const bool is_large =
      request >= kNotableBytes && request >= static_cast<double>(failure.live_bytes) / 8;
  return is_large && std::ranges::any_of(failure.holders, [&](const Holder& holder) {
           return std::abs(static_cast<double>(holder.bytes) - request) <= request / 1000;
         });
}

std::string describe_peaks(const Metrics& metrics) {
  std::vector<std::string> peaks;
  if (const auto heap = value_of(metrics, metric::kPeakHeap)) {
    peaks.push_back(format_bytes(*heap) + " of heap");
  }
  if (const auto mapped = value_of(metrics, metric::kPeakMapped); mapped > 0) {
    peaks.push_back(format_bytes(*mapped) + " mapped");
  }
  if (const auto rss = value_of(metrics, metric::kPeakRss)) {
    peaks.push_back(format_bytes(*rss) + " of RSS");
  }
  for (const auto& [name, noun] : {std::pair(metric::kPeakDevice, " of device memory"),
                                   std::pair(metric::kPeakPinned, " pinned"),
                                   std::pair(metric::kPeakManaged, " managed (an estimate)")}) {
    if (const auto bytes = value_of(metrics, name); bytes > 0) {
      peaks.push_back(format_bytes(*bytes) + noun);
    }
  }
  if (peaks.empty()) return "was not measured";
  const std::string last = peaks.back();
  peaks.pop_back();
  return fmt::format("peaked at {}{}{}", fmt::join(peaks, ", "), peaks.empty() ? "" : " and ",
                     last);
}

void print_peak_lines(const Terminal& out, const Profile& profile, std::size_t top) {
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
  if (lines.empty()) return;
  std::ranges::stable_sort(lines, std::greater(), &BlamedLine::bytes);
  const std::size_t left_out = top == 0 ? 0 : lines.size() - std::min(top, lines.size());
  // A driver's own heap can crowd out every line of the device.
  const auto shown_end = lines.end() - static_cast<std::ptrdiff_t>(left_out);
  const auto device = std::ranges::find(lines, name_of(Memory::device), &BlamedLine::label);
  if (top > 1 && device != lines.end() && device >= shown_end)
    std::iter_swap(shown_end - 1, device);
  lines.erase(shown_end, lines.end());
  out.line();
  print_blamed_lines(out, lines);
  if (left_out == 0) return;
  out.line(fmt::format("  and {}, which `show --top 0` lists", counted(left_out, "smaller line")),
           Style::dim);
}

void print_totals(const Terminal& out, const Metrics& metrics, const Outcome& outcome) {
  const auto figure = [&](const char* name) {
    return format_metric(name, value_of(metrics, name));
  };
  std::string text = value_of(metrics, metric::kWall) ? "It ran for " + figure(metric::kWall)
                                                      : "Its time was not measured";
  if (value_of(metrics, metric::kAllocations)) {
    text += fmt::format(". Allocations: {}, of {} in all; {} was {}", figure(metric::kAllocations),
                        figure(metric::kAllocated), figure(metric::kLeaked),
                        outcome.signal_number ? "live when it died" : "never freed");
  }
  out.line(text + ".");
}

void print_rss_breakdown(const Terminal& out, const Profile& profile, const RssBreakdown& rss,
                         const Metrics& metrics) {
  std::vector<std::pair<std::int64_t, std::string_view>> parts = {
      {rss.touched_heap_bytes, "heap"}, {rss.allocator_slack_bytes, "allocator slack"},
      {rss.mapped_bytes, "mappings"},   {rss.file_bytes, "files"},
      {rss.stack_bytes, "stacks"},      {rss.static_data_bytes, "static data"},
      {rss.probe_bytes, "peakmark"},    {rss.inherited_heap_bytes, "inherited heap"}};
  std::ranges::stable_sort(parts, std::greater());
  parts.emplace_back(rss.remainder_bytes, "other");
  std::string line = "Sampled RSS";
  if (profile.processes.size() > 1) line += fmt::format(" of pid {}", rss.pid);
  const double share = static_cast<double>(rss.rss_bytes - rss.probe_bytes) /
                       value_of(metrics, metric::kPeakRss).value_or(0);
  if (share < kNearPeakShare) line += fmt::format(", at {:.0f}% of the peak,", share * 100);
  line += fmt::format(" {} =", format_bytes(static_cast<double>(rss.rss_bytes)));
  for (const auto& [bytes, name] : parts) {
    if (bytes == 0) continue;
    const char* const sign = bytes < 0 ? " -" : (line.ends_with('=') ? "" : " +");
    const std::string term =
        fmt::format("{} {} {}", sign, name, format_bytes(std::abs(static_cast<double>(bytes))));
    if (line.size() + term.size() >= out.width()) out.line(std::exchange(line, " "));
    line += term;
  }
  out.line(line);
  if (static_cast<double>(rss.untouched_heap_bytes) >= kNotableBytes) {
    out.line(fmt::format("Another {} of heap had been requested but was not resident then.",
                         format_bytes(static_cast<double>(rss.untouched_heap_bytes))));
  }
}

void print_devices(const Terminal& out, const Profile& profile, std::size_t top) {
  const Process* const process = profile.largest_process(metric::kPeakDevice);
  if (process == nullptr || process->devices.empty()) return;
  std::vector<DeviceUse> devices = process->devices;
  std::ranges::stable_sort(devices, std::greater(), &DeviceUse::peak_bytes);
  const std::size_t shown = top == 0 ? devices.size() : std::min(top, devices.size());
  for (const DeviceUse& device : std::span(devices).first(shown)) {
    out.line(fmt::format("{}: {}{} at most, from {}.{}", device.name,
                         device.is_estimate ? "an estimated " : "",
                         format_bytes(static_cast<double>(device.peak_bytes)),
                         counted(static_cast<std::size_t>(device.allocations), "allocation"),
                         device.shares_host_memory ? " It shares the host's memory." : ""));
  }
  if (shown == devices.size()) return;
  out.line(fmt::format("  and {}, which `show --top 0` lists",
                       counted(devices.size() - shown, "smaller device")),
           Style::dim);
}

/// What follows an amount. Nothing for the heap, which is the usual case.
std::string of_memory(const FailedAllocation& failure) {
  return failure.memory == Memory::heap ? ""
                                        : fmt::format(" of {} memory", name_of(failure.memory));
}

void print_processes(const Terminal& out, const Profile& profile, const Metrics& metrics,
                     std::size_t shown) {
  std::vector<const Process*> processes;
  processes.reserve(profile.processes.size());
  for (const Process& process : profile.processes) processes.push_back(&process);
  std::ranges::stable_sort(processes, std::greater(), [](const Process* process) {
    return value_of(process->metrics, metric::kPeakHeap);
  });
  std::vector<std::string> held;
  for (const auto& [name, noun] :
       {std::pair(metric::kPeakTreeHeap, "heap"), std::pair(metric::kPeakTreePss, "PSS")}) {
    if (const auto bytes = value_of(metrics, name)) {
      held.push_back(fmt::format("{} of {}", format_bytes(*bytes), noun));
    }
  }
  out.line(fmt::format(
      "{} {}. {}:", counted(processes.size(), "process"),
      held.empty() ? "ran" : fmt::format("together held {} (sampled)", fmt::join(held, " and ")),
      processes.size() > shown ? "The largest heaps" : "Their heaps"));
  processes.resize(std::min(shown, processes.size()));
  Table table{.columns = {{"", Align::right}, {}, {}}};
  for (const Process* process : processes) {
    const std::string command = fmt::format("{}", fmt::join(process->command, " "));
    table.rows.push_back(
        {{format_metric(metric::kPeakHeap, value_of(process->metrics, metric::kPeakHeap))},
         {fmt::format("pid {}", process->pid), Style::dim},
         {shortened(command, 50)}});
  }
  print_table(out, table);
}

}  // namespace

void print_failed_allocation(const Terminal& out, const Profile& profile, std::size_t top) {
  const FailedAllocation* const failure = main_failure(profile);
  if (failure == nullptr) return;
  if (profile.has_stacks) {
    std::vector<BlamedLine> lines = {request_line(profile.stacks, *failure)};
    for (BlamedLine& line : blame_lines(profile.stacks, failure->holders, "live")) {
      if (top == 0 || lines.size() <= top) lines.push_back(std::move(line));
    }
    print_blamed_lines(out, lines);
    out.line();
  } else {
    out.line(fmt::format("  A request for {} {}. Add --stacks to see who made it.",
                         format_bytes(static_cast<double>(failure->bytes)),
                         failure->was_refused ? "was refused" : "failed"));
  }
  out.line(fmt::format(
      "{}It needs at least {}{}.{}", profile.has_stacks ? "" : "  ",
      format_bytes(static_cast<double>(failure->needed_bytes)), of_memory(*failure),
      looks_like_a_copy(*failure) ? " The request is the size of a live block: a full copy?" : ""));
}

void print_profile_summary(const Terminal& out, const CaseResult& result,
                           std::optional<std::size_t> top) {
  const Profile& profile = result.profile;
  const Metrics metrics = summarize(result).metrics;
  const std::string name = shortened(case_label(result), 60);
  const bool is_ok = result.outcome.status == Status::ok;
  const FailedAllocation* const failure = main_failure(profile);

  if (is_ok) {
    out.line(fmt::format("{} {}", name, describe_peaks(metrics)), Style::bold);
  } else {
    const char* const cause = failure == nullptr     ? ""
                              : failure->was_refused ? " after an allocation was refused"
                                                     : " after an allocation failed";
    out.line(fmt::format("{} {}{}", name, describe_outcome(result), cause), Style::fault);
    out.lines("", result.reason);
    if (failure != nullptr) out.line();
    print_failed_allocation(out, profile, top.value_or(kShownHolders));
    out.line(fmt::format("It {}.", describe_peaks(metrics)));
  }
  // Who held memory at a fatal failure has just been said.
  if (is_ok || failure == nullptr || top) {
    print_peak_lines(out, profile, top.value_or(kShownLines));
  }
  out.line();
  if (is_ok && failure != nullptr) {
    out.line(fmt::format("It carried on after a request for {}{} failed.",
                         format_bytes(static_cast<double>(failure->bytes)), of_memory(*failure)));
    print_blamed_lines(out, {request_line(profile.stacks, *failure)});
  }
  print_totals(out, metrics, result.outcome);
  if (profile.rss_breakdown) print_rss_breakdown(out, profile, *profile.rss_breakdown, metrics);
  print_devices(out, profile, top.value_or(kShownDevices));
  if (profile.processes.size() > 1) {
    print_processes(out, profile, metrics, top == 0 ? profile.processes.size() : kShownProcesses);
  }
}

void print_warnings(const Terminal& out, const CaseResult& result) {
  for (const std::string& warning : result.warnings) {
    out.write("Warning: ", Style::warning);
    out.line(warning);
  }
}

}  // namespace peakmark

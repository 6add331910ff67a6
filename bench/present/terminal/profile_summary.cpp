#include "present/terminal/profile_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/terminal/site_table.hpp"
#include "present/terminal/table.hpp"
#include "present/wording/profile_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// As many as leave room on one screen for the rest.
constexpr std::size_t kShownLines = 7;
constexpr std::size_t kShownProcesses = 3;
constexpr std::size_t kShownDevices = 4;
constexpr std::size_t kShownHolders = 3;

void print_peak_lines(const Terminal& out, const Profile& profile, std::size_t top) {
  std::vector<BlamedLine> lines = peak_lines(profile);
  if (lines.empty()) return;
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

void print_rss_breakdown(const Terminal& out, const Profile& profile, const RssBreakdown& rss,
                         const Metrics& metrics) {
  std::string line = fmt::format("{} {} =", describe_rss_sample(profile, rss, metrics),
                                 format_bytes(static_cast<double>(rss.rss_bytes)));
  for (const auto& [bytes, name] : rss_parts(rss)) {
    const char* const sign = bytes < 0 ? " -" : (line.ends_with('=') ? "" : " +");
    const std::string term =
        fmt::format("{} {} {}", sign, name, format_bytes(std::abs(static_cast<double>(bytes))));
    if (line.size() + term.size() >= out.width()) out.line(std::exchange(line, " "));
    line += term;
  }
  out.line(line);
  out.lines("", describe_untouched_heap(rss));
}

void print_devices(const Terminal& out, const Profile& profile, std::size_t top) {
  const Process* const process = profile.largest_process(metric::kPeakDevice);
  if (process == nullptr || process->devices.empty()) return;
  std::vector<DeviceUse> devices = process->devices;
  std::ranges::stable_sort(devices, std::greater(), &DeviceUse::peak_bytes);
  const std::size_t shown = top == 0 ? devices.size() : std::min(top, devices.size());
  for (const DeviceUse& device : std::span(devices).first(shown)) {
    out.line(describe_device(device));
  }
  if (shown == devices.size()) return;
  out.line(fmt::format("  and {}, which `show --top 0` lists",
                       counted(devices.size() - shown, "smaller device")),
           Style::dim);
}

void print_processes(const Terminal& out, const Profile& profile, const Metrics& metrics,
                     std::size_t shown) {
  std::vector<const Process*> processes;
  processes.reserve(profile.processes.size());
  for (const Process& process : profile.processes) processes.push_back(&process);
  std::ranges::stable_sort(processes, std::greater(), [](const Process* process) {
    return value_of(process->metrics, metric::kPeakHeap);
  });
  out.line(fmt::format("{} {}:", describe_processes(profile, metrics),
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
  out.line((profile.has_stacks ? "" : "  ") + describe_need(*failure));
}

void print_profile_summary(const Terminal& out, const CaseResult& result,
                           std::optional<std::size_t> top) {
  const Profile& profile = result.profile;
  const Metrics metrics = summarize(result).metrics;
  const std::string name = shortened(case_label(result), 60);
  const bool is_ok = result.outcome.status == Status::ok;
  const FailedAllocation* const failure = main_failure(profile);

  out.line(name + " " + describe_run(result, metrics), is_ok ? Style::bold : Style::fault);
  if (!is_ok) {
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
    out.line(describe_survival(*failure));
    print_blamed_lines(out, {request_line(profile.stacks, *failure)});
  }
  out.line(describe_totals(metrics, result.outcome));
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

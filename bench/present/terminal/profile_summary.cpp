#include "present/terminal/profile_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/terminal/blamed_lines.hpp"
#include "present/terminal/chosen_sites.hpp"
#include "present/terminal/table.hpp"
#include "present/wording/holder_wording.hpp"
#include "present/wording/profile_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// As many as leave room on one screen for the rest.
constexpr std::size_t kShownLines = 7;
constexpr std::size_t kShownResident = 5;
constexpr std::size_t kShownProcesses = 3;
constexpr std::size_t kShownDevices = 4;
constexpr std::size_t kShownHolders = 3;
constexpr std::size_t kShownSuspects = 2;

bool is_of_host(const BlamedLine& line) {
  return line.label == name_of(Memory::heap) || line.label == name_of(Memory::mapped);
}

/// Those that are worth a row: at most `top`, or by default the few that hold a hundredth or more.
std::vector<BlamedLine> resident_lines(const Profile& profile, std::optional<std::size_t> top) {
  std::vector<BlamedLine> lines = holder_lines(profile);
  double total = 0;
  for (const BlamedLine& line : lines) total += line.bytes;
  lines.resize(top_of(lines.size(), top.value_or(kShownResident)));
  if (!top) std::erase_if(lines, [&](const BlamedLine& line) { return line.bytes < total / 100; });
  return lines;
}

/// What was resident at the footprint's peak, and then what was requested at each memory's own.
void print_peak_lines(const Terminal& out, const CaseResult& result,
                      std::optional<std::size_t> top) {
  const Profile& profile = result.profile;
  std::vector<BlamedLine> shown = resident_lines(profile, top);
  std::vector<BlamedLine> lines = peak_lines(profile);
  const auto is_said = [&](const BlamedLine& line) {
    return is_of_host(line) && line.blame() != nullptr &&
           std::ranges::any_of(shown, [&](const BlamedLine& resident) {
             return resident.blame() != nullptr && resident.bytes >= line.bytes * 0.9 &&
                    line_identity(*resident.blame()) == line_identity(*line.blame());
           });
  };
  if (!top) std::erase_if(lines, is_said);
  const std::size_t count = lines.size();
  const auto is_trifle = [&](const BlamedLine& line) {
    return is_of_host(line) && !shown.empty() && line.bytes < shown[0].bytes / 100;
  };
  if (!top) std::erase_if(lines, is_trifle);
  // A driver's own heap can crowd out every line of the device.
  const std::size_t room = top_of(lines.size(), top.value_or(kShownLines - shown.size()));
  const auto shown_end = lines.begin() + static_cast<std::ptrdiff_t>(room);
  const auto device = std::ranges::find(lines, name_of(Memory::device), &BlamedLine::label);
  if (room > 1 && device != lines.end() && device >= shown_end)
    std::iter_swap(shown_end - 1, device);
  shown.insert(shown.end(), lines.begin(), shown_end);
  if (shown.empty()) return;
  out.line();
  print_blamed_lines(out, shown);
  print_left_out(out, count - room, "smaller line");
  out.lines("  ", advice_on_holders(result));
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
  const std::vector<std::string> devices = describe_devices(profile);
  const std::size_t shown = top_of(devices.size(), top);
  for (std::size_t i = 0; i < shown; ++i) out.line(devices[i]);
  print_left_out(out, devices.size() - shown, "smaller device");
}

void print_processes(const Terminal& out, const Profile& profile, const Metrics& metrics,
                     std::size_t shown) {
  std::vector<const Process*> processes = pointers_to(profile.processes);
  std::ranges::stable_sort(processes, std::greater(), [](const Process* process) {
    return value_of(process->metrics, metric::kPeakHeap);
  });
  out.line(fmt::format("{} {}:", describe_processes(profile, metrics),
                       processes.size() > shown ? "The largest heaps" : "Their heaps"));
  processes.resize(std::min(shown, processes.size()));
  Table table{.columns = {{"", Align::right}, {}, {}}};
  for (const Process* process : processes) {
    table.rows.push_back(
        {{format_metric(metric::kPeakHeap, value_of(process->metrics, metric::kPeakHeap))},
         {fmt::format("pid {}", process->pid), Style::dim},
         {shortened(command_of(*process), 50)}});
  }
  print_table(out, table);
}

}  // namespace

void print_failed_allocation(const Terminal& out, const CaseResult& result, std::size_t top) {
  const Profile& profile = result.profile;
  const FailedAllocation* const failure = main_failure(profile);
  if (failure == nullptr) return;
  if (profile.has_stacks) {
    print_blamed_lines(out, failure_lines(profile.stacks, *failure, top_of(SIZE_MAX, top)));
    out.line();
  } else {
    out.line(fmt::format("  A request for {} {}. Add --stacks to see who made it.",
                         format_bytes(static_cast<double>(failure->bytes)),
                         failure->was_refused ? "was refused" : "failed"));
  }
  out.line((profile.has_stacks ? "" : "  ") + describe_failure(*failure, result.outcome));
}

void print_holders(const Terminal& out, const Profile& profile) {
  if (!profile.holders.empty()) print_blamed_lines(out, resident_lines(profile, std::nullopt));
}

void print_profile_summary(const Terminal& out, const CaseResult& result,
                           std::optional<std::size_t> top) {
  const Profile& profile = result.profile;
  const Metrics metrics = summarize(result).metrics;
  const std::string name = shortened(case_label(result), 60);
  const bool is_ok = !has_fault(result);
  const FailedAllocation* const failure = main_failure(profile);

  out.line(name + " " + describe_run(result, metrics), is_ok ? Style::bold : Style::fault);
  if (!is_ok) {
    out.lines("", result.reason);
    if (failure != nullptr) out.line();
    print_failed_allocation(out, result, top.value_or(kShownHolders));
    out.line(fmt::format("It {}.", describe_peaks(metrics)));
  }
  // Who held memory at a fatal failure has just been said.
  if (has_survived(result.outcome) || failure == nullptr || top || result.out_of_memory)
    print_peak_lines(out, result, top);
  if (result.outcome.status == Status::running)
    print_latest_sites(out, profile, top.value_or(kShownHolders));
  print_growing_sites(out, result, {}, top.value_or(kShownSuspects));
  if (top) print_temporaries(out, profile, *top);
  out.line();
  if (is_ok && failure != nullptr) {
    out.line(describe_failure(*failure, result.outcome));
    print_blamed_lines(out, failure_lines(profile.stacks, *failure, 0));
  }
  out.line(describe_totals(metrics, result.outcome));
  if (profile.rss_breakdown) print_rss_breakdown(out, profile, *profile.rss_breakdown, metrics);
  print_devices(out, profile, top.value_or(kShownDevices));
  if (profile.processes.size() > 1) {
    print_processes(out, profile, metrics, top == 0 ? profile.processes.size() : kShownProcesses);
  }
}

void print_phase_holders(const Terminal& out, const CaseResult& result, const std::string& phase,
                         std::size_t top) {
  const std::vector<Phase> phases = summarize(result).phases;
  const auto figures = std::ranges::find(phases, phase, &Phase::name);
  if (figures == phases.end()) return;
  const std::string subject =
      fmt::format("The phase '{}' of {}", phase, shortened(case_label(result), 60));
  const std::vector<PhasePeak> peaks = peaks_of_phase(result.profile, phase);
  out.line();
  if (peaks.empty()) {
    out.line(subject + (value_of(figures->metrics, metric::kPeakHeap)
                            ? ": its holders were not recorded by the peakmark that saved this "
                              "file. Measure it again."
                            : ": its heap was not measured, so its holders are unknown."));
    return;
  }
  std::vector<std::string> amounts;
  std::vector<BlamedLine> lines;
  for (const PhasePeak& peak : peaks) {
    amounts.push_back(format_bytes(static_cast<double>(peak.bytes)) + " " +
                      kind_of(peak.memory).after_size);
    std::ranges::move(phase_lines(result.profile.stacks, peak, top), std::back_inserter(lines));
  }
  out.line(fmt::format("{} peaked at {}", subject, fmt::join(amounts, " and ")), Style::bold);
  out.line();
  print_blamed_lines(out, lines);
}

void print_warnings(const Terminal& out, const CaseResult& result) {
  for (const std::string& warning : result.warnings) out.warn(warning);
}

}  // namespace peakmark

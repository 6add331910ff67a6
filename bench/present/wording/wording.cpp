#include "present/wording/wording.hpp"

#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <peakmark/size.hpp>

namespace peakmark {
namespace {

std::string describe_end(const Outcome& outcome) {
  if (!outcome.signal_number) {
    return outcome.exit_code ? fmt::format("exited with {}", *outcome.exit_code)
                             : "was still running when peakmark was killed";
  }
  const std::string name = signal_name(*outcome.signal_number);
  switch (*outcome.signal_number) {
    case SIGABRT: return fmt::format("aborted ({})", name);
    case SIGSEGV:
    case SIGBUS:
    case SIGILL:
    case SIGFPE: return fmt::format("crashed ({})", name);
    default: return fmt::format("was killed ({})", name);
  }
}

bool has_refusal(const Profile& profile, Memory memory) {
  for (const Process& process : profile.processes) {
    for (const FailedAllocation& failure : process.failed_allocations) {
      if (failure.was_refused && failure.memory == memory) return true;
    }
  }
  return false;
}

std::string describe_overrun(const CaseResult& result) {
  if (result.limits.device_bytes && has_refusal(result.profile, Memory::device)) {
    return fmt::format("reached its device limit of {} and {}",
                       format_size(*result.limits.device_bytes), describe_end(result.outcome));
  }
  const Limits& limits = result.limits;
  const auto reached = [&](const char* what, std::int64_t bytes) {
    return fmt::format("reached its {} limit of {} and {}", what, format_size(bytes),
                       describe_end(result.outcome));
  };
  if (limits.heap_bytes &&
      (!limits.has_watched_limit() || has_refusal(result.profile, Memory::heap))) {
    return reached("heap", *limits.heap_bytes);
  }
  const std::optional<double> footprint = median(values_of(result, metric::kPeakFootprint));
  if (limits.footprint_bytes &&
      (!limits.rss_bytes || footprint > static_cast<double>(*limits.footprint_bytes))) {
    return reached("footprint", *limits.footprint_bytes);
  }
  return limits.rss_bytes ? reached("RSS", *limits.rss_bytes) : "went over its budget";
}

std::string describe_oom_kill(const OutOfMemory& kill, const Outcome& outcome) {
  std::string cause = ", at a limit that cannot be seen from here";
  if (kill.limit_bytes) {
    cause = fmt::format(kill.limit_of == LimitOwner::machine
                            ? fmt::runtime(": the machine's {} ran out")
                            : fmt::runtime(": it reached its container's limit of {}"),
                        format_size(*kill.limit_bytes));
  }
  if (kill.is_the_command) return "was killed for lack of memory" + cause;
  return fmt::format("had {} (pid {}) killed for lack of memory{}, and {}",
                     kill.program.empty() ? "a process" : kill.program, kill.pid, cause,
                     describe_end(outcome));
}

}  // namespace

std::string format_bytes(double bytes) {
  // A failed request may be for more than a signed number holds.
  if (std::abs(bytes) >= 0x1p63) return fmt::format("{:.1f} EiB", bytes / 0x1p60);
  return format_size(static_cast<std::int64_t>(bytes));
}

std::string format_seconds(double seconds) {
  if (seconds < 0.00995) return fmt::format("{:.1f} ms", seconds * 1000);
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 9.995) return fmt::format("{:.2f} s", seconds);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const double whole = std::round(seconds);
  const bool has_hours = whole >= 3600;
  const double small = has_hours ? std::round(whole / 60) : whole;
  return fmt::format("{:.0f} {} {:.0f} {}", std::floor(small / 60), has_hours ? "h" : "min",
                     std::fmod(small, 60), has_hours ? "min" : "s");
}

std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", std::abs(count));
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{}{}", count < 0 ? "-" : "", digits);
}

std::string counted(std::size_t count, std::string_view noun) {
  const char* const plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", format_count(static_cast<double>(count)), noun,
                     count == 1 ? "" : plural);
}

std::string format_metric(std::string_view name, std::optional<double> value) {
  if (!value) return "n/a";
  if (unit_of(name) == Unit::seconds) return format_seconds(*value);
  const bool is_bytes = unit_of(name) == Unit::bytes;
  if (may_have_fraction(name) && *value != std::trunc(*value) && std::abs(*value) < 100) {
    return fmt::format("{:.3g}{}", *value, is_bytes ? " B" : "");
  }
  return is_bytes ? format_bytes(*value) : format_count(*value);
}

std::string format_counter(std::string_view name, double value) {
  if (value < 0 || value > 1e18) return fmt::format("{:.3g}", value);
  if (unit_of(name) == Unit::bytes) return format_bytes(value);
  const bool is_count = value >= 100 || value == std::floor(value);
  return is_count ? format_count(value) : fmt::format("{:.3g}", value);
}

Cell metric_cell(std::string_view name, std::optional<double> value) {
  return {format_metric(name, value), Style::plain, value};
}

std::string words_for(const MetricKey& key) {
  std::string label = metric_named(key.metric).label;
  if (label.empty()) return text_of(key);
  if (unit_of(key.metric) == Unit::bytes && label.find_first_of(" /") == label.npos)
    label += " bytes";
  return "the " + label + (key.phase ? " in phase " + *key.phase : "");
}

std::string words_for(Status status) {
  return status == Status::over_budget ? "over budget" : std::string(name_of(status));
}

std::string capitalized(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string describe_outcome(const CaseResult& result) {
  if (result.out_of_memory) return describe_oom_kill(*result.out_of_memory, result.outcome);
  switch (result.outcome.status) {
    case Status::skipped: return "was skipped";
    case Status::running: return "is still running";
    case Status::over_budget: return describe_overrun(result);
    case Status::timeout:
      return result.limits.timeout_seconds
                 ? "timed out after " + format_seconds(*result.limits.timeout_seconds)
                 : "timed out";
    case Status::failed:
      return result.outcome.exit_code == 0 ? "failed" : describe_end(result.outcome);
    default: return describe_end(result.outcome);
  }
}

}  // namespace peakmark

#include "present/wording/trial_wording.hpp"

#include <fmt/format.h>

#include "model/names.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

/// A timeout that the user did not set is the allowance's.
std::string describe_stop(const CaseResult& result) {
  const bool is_out_of_time = result.outcome.status == Status::timeout &&
                              (result.samples.empty() || !result.limits.timeout_seconds);
  return is_out_of_time ? "did not fit in the --time-allowance" : describe_outcome(result);
}

}  // namespace

std::string describe_rows(const forecast::InputRows& input) {
  const std::string rows = counted(static_cast<std::size_t>(input.count()), "row");
  if (!input.is_count_estimated()) return fmt::format("{} has {}.", input.file().string(), rows);
  return fmt::format("{} has about {}, by samples of it. If you know better, give --at rows=N.",
                     input.file().string(), rows);
}

std::string describe_allowance(std::int64_t bytes, double seconds) {
  return fmt::format("Picking sizes that take at most {} and {} in all.",
                     format_bytes(static_cast<double>(bytes)), format_seconds(seconds));
}

std::string describe_failed_run(const CaseResult& result, std::string_view gap) {
  const std::string& words = result.reason.empty() ? result.output_tail : result.reason;
  return fmt::format("{} {}.{}{}", case_label(result), describe_stop(result),
                     words.empty() ? "" : gap, words);
}

std::string explain_no_sizes(const std::optional<CaseResult>& failure) {
  return "Found no three sizes that run within the allowance. Give them with -p, or raise "
         "--time-allowance or --memory-allowance." +
         (failure ? "\n" + describe_failed_run(*failure, " ") : "");
}

std::string describe_extra_runs(std::size_t count) {
  return fmt::format("Looking for steps at {} in between.", counted(count, "size"));
}

std::string describe_left_out(const CaseResult& result) {
  return fmt::format("Left out {}, which {}.", case_label(result), describe_stop(result));
}

std::string describe_settling(const forecast::SettlingRun& run) {
  using Obstacle = forecast::SettlingRun::Obstacle;
  const std::string label = run.spec.label();
  if (run.obstacle == Obstacle::none)
    return fmt::format("Going on to {}, to settle the verdict.", label);
  std::string reason = fmt::format("the file has only {:.0f} rows", run.allowed);
  if (run.obstacle == Obstacle::time) {
    reason = fmt::format("it would take about {}, and {} of the --time-allowance is left",
                         format_seconds(run.needed), format_seconds(run.allowed));
  } else if (run.obstacle == Obstacle::memory) {
    reason =
        fmt::format("it would need about {}, and {} {}", format_bytes(run.needed),
                    run.is_machine_full ? "this machine can spare" : "the --memory-allowance is",
                    format_bytes(run.allowed));
  }
  return fmt::format("Did not go on to {}, which might settle the verdict: {}.", label, reason);
}

}  // namespace peakmark

#include "present/wording/trial_wording.hpp"

#include <fmt/format.h>

#include "model/names.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

std::string describe_allowance(std::int64_t bytes, double seconds) {
  return fmt::format("Picking sizes that take at most {} and {} in all.",
                     format_bytes(static_cast<double>(bytes)), format_seconds(seconds));
}

std::string describe_failed_run(const CaseResult& result, std::string_view gap) {
  const std::string& words = result.reason.empty() ? result.output_tail : result.reason;
  return fmt::format("{} {}.{}{}", case_label(result), describe_outcome(result),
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
  return fmt::format("Left out {}, which {}.", case_label(result), describe_outcome(result));
}

}  // namespace peakmark

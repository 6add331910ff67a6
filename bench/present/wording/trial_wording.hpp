#pragma once

#include <optional>
#include <string>

#include "predict/runs/prediction_runs.hpp"

// What `predict` says while it measures.

namespace peakmark {

[[nodiscard]] std::string describe_rows(const forecast::InputRows& input);
[[nodiscard]] std::string describe_allowance(std::int64_t bytes, double seconds);
/// Its outcome, then `gap`, and then its reason or the end of its output.
[[nodiscard]] std::string describe_failed_run(const CaseResult& result, std::string_view gap);
[[nodiscard]] std::string explain_no_sizes(const std::optional<CaseResult>& failure);
[[nodiscard]] std::string describe_extra_runs(std::size_t count);
[[nodiscard]] std::string describe_left_out(const CaseResult& result);
/// That it goes on to the run, or else which limit stops it.
[[nodiscard]] std::string describe_settling(const forecast::SettlingRun& run);

}  // namespace peakmark

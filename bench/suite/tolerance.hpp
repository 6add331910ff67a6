#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "suite/metric_key.hpp"

namespace peakmark {

/// In place of a metric: every one of them.
inline constexpr std::string_view kAllMetrics = "all";
/// In place of a metric: whether a case that has gone fails the gate.
inline constexpr std::string_view kMissingCases = "missing";

/// One rule for comparing. What is empty is left to earlier rules, and then to the defaults.
struct Tolerance {
  std::string text;  ///< As it was typed.
  MetricKey key;
  std::string case_words;                ///< Empty for every case.
  std::optional<double> relative_floor;  ///< 0.03 for 3%.
  std::optional<double> absolute_floor;  ///< In the metric's unit; for all metrics, in bytes.
  std::optional<double> significance;    ///< The highest chance that noise may pass for a change.
  std::optional<bool> is_gated;          ///< Whether it sets the exit code.
  bool is_required = false;              ///< If so, the gate fails when it is not measured.
  bool is_for_any_machine = false;       ///< If so, it is judged even when the machines differ.
};

/// "[METRIC[@PHASE]=]SETTING,... [for WORDS]". A setting is a percentage, an amount, p=CHANCE, on,
/// off, required or any-machine. Naming a metric puts it in the gate. Throws InputError.
[[nodiscard]] Tolerance parse_tolerance(std::string_view text);

}  // namespace peakmark

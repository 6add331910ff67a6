#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/thresholds.hpp"

namespace peakmark {

/// Only a case can be added or missing.
enum class Verdict { unchanged, improved, regressed, inconclusive, added, missing };
constexpr auto names_of(Verdict) {
  return std::array{"unchanged", "improved", "regressed", "inconclusive", "added", "missing"};
}

/// What a finding means for the exit code. Of several, the greatest counts.
enum class Gate { passed, undecided, failed };
constexpr auto names_of(Gate) { return std::array{"passed", "undecided", "failed"}; }

/// 0, 3 and 1.
[[nodiscard]] int exit_code_for(Gate gate);

struct Judgement {
  Verdict verdict = Verdict::unchanged;
  /// For an inconclusive one: about how many repeats on each side would settle it.
  std::optional<int> repeats_needed;
};

/// Whether a metric changed between two sets of repeats, neither of them empty. Lower is better.
/// docs/methods.md states the rule.
[[nodiscard]] Judgement judge(std::string_view metric_name, const std::vector<double>& base,
                              const std::vector<double>& candidate, const Thresholds& thresholds);

}  // namespace peakmark

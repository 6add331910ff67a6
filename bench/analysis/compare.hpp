#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/assertions.hpp"
#include "analysis/judgement.hpp"
#include "analysis/site_changes.hpp"
#include "model/results.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {

/// What the caller adds to the tolerances that were saved with the new results.
struct Rules {
  std::vector<Tolerance> tolerances;  ///< These win, and a later one wins over an earlier one.
  /// Whether other comparisons belong to the same gate, so that this one may judge nothing.
  bool is_part_of_a_gate = false;
};

/// From the texts of --tolerance. Throws InputError.
[[nodiscard]] Rules parse_rules(const std::vector<std::string>& tolerances);

struct MetricComparison {
  MetricKey key;
  std::optional<double> base;  ///< The median; empty if it was not measured.
  std::optional<double> candidate;
  Thresholds thresholds;
  Verdict verdict = Verdict::inconclusive;
  Gate gate = Gate::passed;
  std::optional<int> repeats_needed;  ///< On each side, to settle a difference that is in doubt.
  std::string why_not_judged;         ///< "not measured", say. Empty if it was judged.
};

/// It owns all that it holds, so it may outlive the results.
struct CaseComparison {
  std::string name;
  Parameters params;
  std::string allocator;
  std::vector<std::string> run_arguments;
  Verdict verdict = Verdict::unchanged;
  Gate gate = Gate::passed;
  std::optional<Outcome> base_outcome;  ///< Empty if the case is not there.
  std::optional<Outcome> candidate_outcome;
  std::size_t base_repeats = 0;
  std::size_t candidate_repeats = 0;
  std::string reason;  ///< A sentence, when the verdict does not come from the metrics.
  std::vector<MetricComparison> metrics;  ///< The whole process's first, then each phase's.
  bool has_stacks = false;                ///< On both sides.
  std::vector<SiteChange> site_changes;
  std::vector<SiteChange> holder_changes;
  std::vector<std::string> warnings;

  [[nodiscard]] std::string label() const;
  /// Whether a metric in the gate was judged.
  [[nodiscard]] bool was_judged() const;
  [[nodiscard]] bool repeats_would_settle() const;
};

struct Comparison {
  std::vector<CaseComparison> cases;       ///< In the new results' order, then the missing ones.
  std::vector<AssertionCheck> assertions;  ///< Of the new results.
  std::vector<std::string> warnings;
  Gate gate = Gate::passed;
  /// False if both sides have cases, but none in common.
  bool is_comparable = true;
};

/// Matches cases by name, parameters and allocator. Throws InputError if a saved tolerance or
/// assertion cannot be read.
[[nodiscard]] Comparison compare(const Results& base, const Results& candidate, const Rules& rules);

/// 0 if the gate passed, 1 if it failed, 2 if nothing could be compared, 3 if it is undecided.
[[nodiscard]] int exit_code_for(const Comparison& comparison);

}  // namespace peakmark

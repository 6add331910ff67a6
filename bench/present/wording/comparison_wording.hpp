#pragma once

#include <string>
#include <vector>

#include "analysis/compare.hpp"

// A comparison as people read it, for the terminal, Markdown and JUnit alike. The texts are plain:
// each output escapes them in its own way.

namespace peakmark {

/// "Failed: 1 regressed, 7 unchanged."
[[nodiscard]] std::string headline(const Comparison& comparison);

/// Whether there is more to say of a case than that it is unchanged.
[[nodiscard]] bool is_finding(const CaseComparison& result);

/// Those that fail the gate first, then those that leave it undecided, then the rest.
[[nodiscard]] std::vector<const CaseComparison*> findings(const Comparison& comparison);

struct MetricRow {
  std::string figure;
  std::string base;
  std::string candidate;
  std::string change;   ///< "+6.4 MiB (+10.0%)".
  std::string verdict;  ///< With what qualifies it.
  Gate gate;
};

[[nodiscard]] MetricRow row_of(const MetricComparison& metric);

/// The metrics in the gate, except empty ones, and those outside it that clearly changed.
[[nodiscard]] std::vector<MetricRow> telling_rows(const CaseComparison& result);

/// The peak heap, or else the RSS; null if the case has neither on both sides.
[[nodiscard]] const MetricComparison* leading_metric(const CaseComparison& result);

struct SiteRow {
  std::string change;  ///< "+6.4 MiB", with "mapped" after it if it is not heap.
  std::string function;
  std::string place;
  std::string callers;  ///< "read < load < main".
};

/// The few largest changes, if the case's memory changed.
[[nodiscard]] std::vector<SiteRow> site_rows(const CaseComparison& result);

/// "broken: 80.0 MiB is over the ceiling of 24.0 MiB".
[[nodiscard]] std::string describe_check(const AssertionCheck& check);

/// Those that are broken, then those that are undecided, then those that were not checked.
[[nodiscard]] std::vector<const AssertionCheck*> open_checks(
    const std::vector<AssertionCheck>& checks);

/// What the reader can do next. Each is a sentence.
[[nodiscard]] std::vector<std::string> advice(const Comparison& comparison);

/// The comparison's warnings, then each of its cases' once, however many cases it concerns.
[[nodiscard]] std::vector<std::string> all_warnings(const Comparison& comparison);

}  // namespace peakmark

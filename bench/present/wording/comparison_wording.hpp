#pragma once

#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "present/wording/table.hpp"

// A comparison as people read it, for every output alike. The texts are plain:
// each output escapes them in its own way.

namespace peakmark {

/// "Failed: 1 regressed, 7 unchanged."
[[nodiscard]] std::string headline(const Comparison& comparison);

/// The cases of which there is more to say than that they are unchanged. Those that fail the gate
/// come first, then those that leave it undecided. Within each, a case that fails comes first, and
/// the others go by their worst metric.
[[nodiscard]] std::vector<const CaseComparison*> findings(const Comparison& comparison);

/// Of those that make a case a finding, the one that changed by most times its floor; or null.
[[nodiscard]] const MetricComparison* worst_metric(const CaseComparison& result);

[[nodiscard]] Style style_of(Gate gate, Style when_passed = Style::plain);

/// "+6.4 MiB (+10.0%)".
[[nodiscard]] Cell change_cell(const MetricComparison& metric);

/// With what qualifies it.
[[nodiscard]] std::string describe_verdict(const MetricComparison& metric);

/// The metrics in the gate, except empty ones, and those outside it that clearly changed.
[[nodiscard]] std::vector<MetricComparison> telling_metrics(const CaseComparison& result);
[[nodiscard]] Table metric_table(const CaseComparison& result);

/// The few largest changes, if the case's memory changed: how much, the function, its line, and its
/// callers as in "read < load < main".
[[nodiscard]] Table site_change_table(const CaseComparison& result);

/// The cases that are no findings, each with its footprint, or else its heap or its RSS.
[[nodiscard]] Table unchanged_table(const Comparison& comparison, std::string first_title);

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

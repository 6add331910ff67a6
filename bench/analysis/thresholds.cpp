#include "analysis/thresholds.hpp"

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

constexpr double kKiB = 1024;

Thresholds defaults_for(std::string_view name) {
  if (name.ends_with("_seconds")) return {.relative_floor = 0.10, .absolute_floor = 0.05};
  if (!name.ends_with("_bytes")) return {.relative_floor = 0.03, .absolute_floor = 100};
  if (!is_counted_exactly(name)) {
    return {.relative_floor = 0.10,
            .absolute_floor = 4096 * kKiB,
            .is_gated = name == metric::kPeakRss};
  }
  // Where the kernel places Python's arenas decides whether it needs one more, of 1 MiB.
  if (name == metric::kPeakMapped)
    return {.relative_floor = 0.03, .absolute_floor = 1024 * kKiB, .is_gated = true};
  return {
      .relative_floor = 0.03, .absolute_floor = 256 * kKiB, .is_gated = name.starts_with("peak_")};
}

void apply(const Tolerance& rule, const FigureName& figure, Thresholds& thresholds) {
  const bool is_for_all = rule.figure.metric == kAllMetrics;
  thresholds.relative_floor = rule.relative_floor.value_or(thresholds.relative_floor);
  if (!is_for_all || figure.metric.ends_with("_bytes")) {
    thresholds.absolute_floor = rule.absolute_floor.value_or(thresholds.absolute_floor);
  }
  thresholds.significance = rule.significance.value_or(thresholds.significance);
  thresholds.is_for_any_machine |= rule.is_for_any_machine;
  if (!is_for_all && rule.figure != figure) return;
  thresholds.is_gated = rule.is_gated.value_or(thresholds.is_gated);
  thresholds.is_required |= rule.is_required;
}

}  // namespace

double Thresholds::floor_at(double base) const {
  return std::max(absolute_floor, relative_floor * std::abs(base));
}

std::vector<Tolerance> tolerances_for(const CaseResult& result,
                                      const std::vector<Tolerance>& overrides) {
  std::vector<Tolerance> rules;
  for (const std::string& text : result.expectations.tolerances) {
    rules.push_back(at_place("The tolerance '" + text + "' of " + case_label(result),
                             [&] { return parse_tolerance(text); }));
  }
  rules.insert(rules.end(), overrides.begin(), overrides.end());
  std::erase_if(rules,
                [&](const Tolerance& rule) { return !matches_words(result, rule.case_words); });
  return rules;
}

Thresholds thresholds_for(const FigureName& figure, const std::vector<Tolerance>& tolerances) {
  Thresholds thresholds = defaults_for(figure.metric);
  if (figure.phase) thresholds.is_gated = false;
  for (const Tolerance& rule : tolerances) {
    const bool is_for_metric = rule.figure.metric == figure.metric;
    if (rule.figure.metric == kAllMetrics || (is_for_metric && !rule.figure.phase)) {
      apply(rule, figure, thresholds);
    }
    if (is_for_metric && rule.figure.phase && rule.figure == figure)
      apply(rule, figure, thresholds);
  }
  return thresholds;
}

bool depends_on_machine(std::string_view metric_name) {
  return metric_name.ends_with("_seconds") || metric_name.starts_with("peak_rss") ||
         metric_name == metric::kPeakTreePss;
}

bool is_counted_exactly(std::string_view metric_name) {
  return !depends_on_machine(metric_name) && metric_name != metric::kPeakTreeHeap;
}

}  // namespace peakmark

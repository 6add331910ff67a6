#include "analysis/thresholds.hpp"

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

void apply(const Tolerance& rule, const MetricKey& key, Thresholds& thresholds) {
  const bool is_for_all = rule.key.metric == kAllMetrics;
  thresholds.relative_floor = rule.relative_floor.value_or(thresholds.relative_floor);
  if (!is_for_all || unit_of(key.metric) == Unit::bytes) {
    thresholds.absolute_floor = rule.absolute_floor.value_or(thresholds.absolute_floor);
  }
  thresholds.significance = rule.significance.value_or(thresholds.significance);
  thresholds.is_for_any_machine |= rule.is_for_any_machine;
  if (!is_for_all && rule.key != key) return;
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

Thresholds thresholds_for(const MetricKey& key, const std::vector<Tolerance>& tolerances,
                          std::optional<Floor> floor) {
  const Metric& metric = metric_named(key.metric);
  Thresholds thresholds{.relative_floor = floor.value_or(metric.floor).relative,
                        .absolute_floor = floor.value_or(metric.floor).absolute,
                        .is_gated = metric.is_gated && !key.phase};
  for (const Tolerance& rule : tolerances) {
    const bool is_for_metric =
        rule.key.metric == key.metric && (!rule.key.phase || rule.key == key);
    if (rule.key.metric == kAllMetrics || is_for_metric) apply(rule, key, thresholds);
  }
  return thresholds;
}

}  // namespace peakmark

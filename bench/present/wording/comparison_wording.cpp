#include "present/wording/comparison_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "present/wording/holder_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMostSites = 5;
constexpr std::size_t kCallersWidth = 72;

std::string signed_amount(std::string_view metric_name, double amount) {
  return (amount < 0 ? "-" : "+") + format_metric(metric_name, std::abs(amount));
}

bool has_changed(const MetricComparison& metric) {
  return metric.verdict == Verdict::regressed || metric.verdict == Verdict::improved;
}

/// A phase's figures mostly repeat the whole process's, and time and samples wander.
bool is_notable_outside_gate(const MetricComparison& metric) {
  const std::string& name = metric.key.metric;
  if (metric.key.phase) return has_changed(metric) && name == metric::kHeapGrowth;
  return has_changed(metric) &&
         (is_counted_exactly(name) || name == metric::kWall || name == metric::kPeakRss);
}

bool is_finding(const CaseComparison& result) {
  return result.verdict != Verdict::unchanged || !result.reason.empty() ||
         std::ranges::any_of(result.metrics, is_notable_outside_gate);
}

bool is_failing(const CaseComparison& result) {
  const Status status = result.candidate_outcome.value_or(Outcome()).status;
  return status != Status::ok && status != Status::skipped;
}

/// Of a metric that was judged. Those with no floor still have an order among themselves.
double change_in_floors(const MetricComparison& metric) {
  return std::abs(*metric.candidate - *metric.base) /
         std::max(metric.thresholds.floor_at(*metric.base), 1e-9);
}

MetricComparison leading_metric(const CaseComparison& result) {
  for (const char* name :
       {metric::kLoopHeap, metric::kPeakFootprint, metric::kPeakHeap, metric::kPeakRss}) {
    const auto found = std::ranges::find(result.metrics, MetricKey{name}, &MetricComparison::key);
    if (found != result.metrics.end() && found->why_not_judged.empty()) return *found;
  }
  return {{metric::kPeakHeap}};
}

bool is_at_peak(const SiteChange& change) {
  return std::string_view(change.metric).starts_with("peak_");
}

/// A loop's first, then the largest at the peaks. The footprint's holders are among those if it
/// changed, unless a site says the same.
std::vector<const SiteChange*> telling_changes(const CaseComparison& result) {
  const auto footprint =
      std::ranges::find(result.metrics, MetricKey{metric::kPeakFootprint}, &MetricComparison::key);
  const bool has_footprint_changed = footprint != result.metrics.end() && has_changed(*footprint);
  std::vector<const SiteChange*> changes;
  for (const SiteChange& holder : result.holder_changes) {
    const auto says_the_same = [&](const SiteChange& site) {
      return site.blame == holder.blame &&
             std::abs(site.amount - holder.amount) < std::abs(holder.amount) / 4;
    };
    if (has_footprint_changed && std::ranges::none_of(result.site_changes, says_the_same))
      changes.push_back(&holder);
  }
  for (const SiteChange& site : result.site_changes) changes.push_back(&site);
  std::ranges::stable_sort(changes, std::greater(), [](const SiteChange* one) {
    if (is_at_peak(*one)) return std::abs(one->amount);
    return metric_named(one->metric).scope == Metric::loop ? HUGE_VAL : 0;
  });
  return changes;
}

}  // namespace

std::string headline(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::regressed, Verdict::missing, Verdict::inconclusive,
                                Verdict::improved, Verdict::added, Verdict::unchanged}) {
    const auto count = std::ranges::count(comparison.cases, verdict, &CaseComparison::verdict);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  for (const auto& [gate, noun] : {std::pair(Gate::failed, "broken assertion"),
                                   std::pair(Gate::undecided, "undecided assertion")}) {
    const auto count = std::ranges::count(comparison.assertions, gate, &AssertionCheck::gate);
    if (count > 0) counts.push_back(counted(static_cast<std::size_t>(count), noun));
  }
  if (counts.empty()) counts.emplace_back("no cases");
  constexpr std::array kGateWords = {"Passed", "Inconclusive", "Failed"};
  return fmt::format("{}: {}.",
                     comparison.is_comparable
                         ? kGateWords.at(static_cast<std::size_t>(comparison.gate))
                         : "No case in common",
                     fmt::join(counts, ", "));
}

std::vector<const CaseComparison*> findings(const Comparison& comparison) {
  std::vector<const CaseComparison*> found = pointers_to(comparison.cases);
  std::erase_if(found, [](const CaseComparison* result) { return !is_finding(*result); });
  std::ranges::stable_sort(found, std::greater(), [](const CaseComparison* result) {
    const MetricComparison* const metric = worst_metric(*result);
    return std::tuple(result->gate, is_failing(*result), result->verdict == Verdict::regressed,
                      result->verdict != Verdict::unchanged,
                      metric != nullptr ? change_in_floors(*metric) : 0);
  });
  return found;
}

const MetricComparison* worst_metric(const CaseComparison& result) {
  const MetricComparison* worst = nullptr;
  for (const MetricComparison& metric : result.metrics) {
    const bool is_cause = result.verdict == Verdict::unchanged
                              ? is_notable_outside_gate(metric)
                              : metric.thresholds.is_gated && metric.verdict == result.verdict;
    if (!is_cause || !metric.why_not_judged.empty()) continue;
    if (worst == nullptr || change_in_floors(metric) > change_in_floors(*worst)) worst = &metric;
  }
  return worst;
}

Style style_of(Gate gate, Style when_passed) {
  if (gate == Gate::passed) return when_passed;
  return gate == Gate::failed ? Style::fault : Style::warning;
}

Cell change_cell(const MetricComparison& metric) {
  if (!metric.base || !metric.candidate) return {};
  const double change = *metric.candidate - *metric.base;
  Cell cell{change == 0 ? "0" : signed_amount(metric.key.metric, change), Style::plain, change};
  if (change != 0 && *metric.base > 0)
    cell.text += fmt::format(" ({:+.1f}%)", change / *metric.base * 100);
  return cell;
}

std::string describe_verdict(const MetricComparison& metric) {
  if (!metric.why_not_judged.empty()) return "not judged: " + metric.why_not_judged;
  std::string text(name_of(metric.verdict));
  if (!metric.thresholds.is_gated) return text + ", outside the gate";
  const Thresholds& thresholds = metric.thresholds;
  const double change = std::abs(*metric.candidate - *metric.base);
  // A large percentage next to "unchanged" would look like a mistake.
  if (metric.verdict == Verdict::unchanged && change > thresholds.relative_floor * *metric.base) {
    text += ": within " + format_metric(metric.key.metric, thresholds.absolute_floor);
  }
  if (metric.repeats_needed)
    text += fmt::format(": needs about {} repeats", *metric.repeats_needed);
  return text;
}

std::vector<MetricComparison> telling_metrics(const CaseComparison& result) {
  std::vector<MetricComparison> metrics;
  for (const MetricComparison& metric : result.metrics) {
    const bool is_empty = metric.base.value_or(0) == 0 && metric.candidate.value_or(0) == 0;
    const bool is_shown = metric.thresholds.is_gated ? !is_empty : is_notable_outside_gate(metric);
    if (is_shown || metric.gate != Gate::passed) metrics.push_back(metric);
  }
  return metrics;
}

Table metric_table(const CaseComparison& result) {
  Table table{{{"metric"},
               {"base", Align::right},
               {"new", Align::right},
               {"change", Align::right},
               {.title = "verdict", .is_prose = true}}};
  for (const MetricComparison& metric : telling_metrics(result)) {
    const Cell verdict{describe_verdict(metric), style_of(metric.gate, Style::dim)};
    table.rows.push_back({Cell{text_of(metric.key)}, metric_cell(metric.key.metric, metric.base),
                          metric_cell(metric.key.metric, metric.candidate), change_cell(metric),
                          verdict});
  }
  return table;
}

Table site_change_table(const CaseComparison& result) {
  Table table{{{"at the peak", Align::right}, {"function"}, {"line"}, {"called by"}}};
  if (result.verdict == Verdict::unchanged) return table;
  const bool has_failed =
      result.candidate_outcome && result.candidate_outcome->status != Status::ok;
  for (const SiteChange* one : telling_changes(result)) {
    const SiteChange& site = *one;
    // What a failed run never came to allocate is no saving.
    if ((has_failed && site.amount < 0) || table.rows.size() == kMostSites) continue;
    std::string change = signed_amount(site.metric, site.amount);
    if (!is_at_peak(site)) {
      change.append(" ").append(metric_named(site.metric).label);
      table.columns[0].title = "change";
    }
    if (site.memory != Memory::heap) change.append(" ").append(name_of(site.memory));
    if (site.holder.bytes != 0) change.append(" ").append(kResidentLabel);
    std::string callers;
    for (const std::string& caller : site.callers) {
      const std::string longer = callers + (callers.empty() ? "" : " < ") + short_name(caller);
      if (longer.size() > kCallersWidth) break;
      callers = longer;
    }
    const std::string note = note_for(site.holder);
    if (!note.empty()) callers += callers.empty() ? note : ", " + note;
    const std::string what = words_for(site.holder);
    const Frame* const blame = site.blame ? &*site.blame : nullptr;
    const bool has_source = blame != nullptr && !blame->source.empty();
    const std::string name = has_source ? cut_short(blame->source, kNameWidth) : function_of(blame);
    const Cell function{what.empty() ? name : what, Style::bold};
    const std::string place = site.blame ? place_of(*site.blame) : "";
    table.rows.push_back({{change}, function, {place}, {callers, Style::dim}});
  }
  return table;
}

Table unchanged_table(const Comparison& comparison, std::string first_title) {
  const Column label{.title = std::move(first_title), .max_width = 70};
  Table table{
      {label, {"metric"}, {"base", Align::right}, {"new", Align::right}, {"change", Align::right}}};
  for (const CaseComparison& result : comparison.cases) {
    if (is_finding(result)) continue;
    const MetricComparison metric = leading_metric(result);
    const std::string& name = metric.key.metric;
    table.rows.push_back({Cell{result.label()}, Cell{name, Style::dim},
                          metric_cell(name, metric.base), metric_cell(name, metric.candidate),
                          change_cell(metric)});
  }
  return table;
}

std::string describe_check(const AssertionCheck& check) {
  if (!check.why_not_checked.empty()) return "not checked: " + check.why_not_checked;
  constexpr std::array kResults = {"holds", "inconclusive", "broken"};
  const char* const result = kResults.at(static_cast<std::size_t>(check.gate));
  const std::string& name = check.key.metric;
  const std::string value = format_metric(name, check.value);
  const std::string limit = format_metric(name, check.limit);
  if (check.value_at.empty()) {
    const double excess = check.value.value_or(0) - check.limit.value_or(0);
    return fmt::format("{}: {} is {} {} the ceiling of {}", result, value,
                       format_metric(name, std::abs(excess)), excess > 0 ? "over" : "under", limit);
  }
  return fmt::format(
      "{}: from {} at {} to {} at {}{}", result, limit, check.limit_at, value, check.value_at,
      check.repeats_needed ? fmt::format("; needs about {} repeats", *check.repeats_needed) : "");
}

std::vector<const AssertionCheck*> open_checks(const std::vector<AssertionCheck>& checks) {
  std::vector<const AssertionCheck*> open = pointers_to(checks);
  std::erase_if(open, [](const AssertionCheck* check) {
    return check->gate == Gate::passed && check->why_not_checked.empty();
  });
  std::ranges::stable_sort(open, std::greater(), &AssertionCheck::gate);
  return open;
}

std::vector<std::string> advice(const Comparison& comparison) {
  if (!comparison.is_comparable) {
    return {"Cases match by name, parameters and allocator. Give both the same --name."};
  }
  int repeats = 0;
  bool lacks_stacks = false;
  bool has_missing = false;
  bool is_outdated = false;
  for (const CaseComparison& result : comparison.cases) {
    has_missing |= result.verdict == Verdict::missing && result.gate == Gate::failed;
    for (const MetricComparison& metric : result.metrics) {
      if (result.gate == Gate::undecided && metric.gate == Gate::undecided) {
        repeats = std::max(repeats, metric.repeats_needed.value_or(0));
      }
      is_outdated |= metric.thresholds.is_gated && metric.candidate && !metric.base &&
                     result.base_outcome && result.base_outcome->status == Status::ok;
      lacks_stacks |=
          metric.gate == Gate::failed && metric.verdict == Verdict::regressed &&
          (is_counted_exactly(metric.key.metric) || metric.key.metric == metric::kPeakFootprint) &&
          !result.has_stacks;
    }
  }
  std::vector<std::string> lines;
  if (lacks_stacks)
    lines.emplace_back("To see which lines grew, measure both sides with --stacks.");
  if (repeats > 0) {
    lines.push_back(fmt::format(
        "The noise hides the answer. Measure both sides with --repeats {} to settle it.", repeats));
  }
  if (is_outdated) lines.emplace_back("The baseline lacks metrics of the gate. Take a new one.");
  if (has_missing)
    lines.emplace_back("If a case was removed on purpose, add --tolerance missing=off.");
  return lines;
}

std::vector<std::string> all_warnings(const Comparison& comparison) {
  std::vector<std::string> warnings = comparison.warnings;
  for (const auto& [warning, cases] : shared_warnings(comparison.cases, &CaseComparison::label)) {
    warnings.push_back(fmt::format("{}: {}", cases, warning));
  }
  return warnings;
}

}  // namespace peakmark

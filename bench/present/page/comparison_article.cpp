#include <fmt/format.h>

#include <cmath>
#include <map>

#include "model/results_fields.hpp"
#include "present/page/article_parts.hpp"
#include "present/page/articles.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/rename_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxFindings = 300;
constexpr std::size_t kMaxDrawnFindings = 12;
constexpr std::size_t kMaxUnchanged = 2000;
constexpr std::size_t kMaxDifferenceFlameBytes = 4'000'000;

constexpr std::size_t kMaxRows = 16;
constexpr std::size_t kMaxDrawnRows = 2;

/// A case as the base and the new results have it; null where one lacks it.
using Sides = std::array<const CaseResult*, 2>;

/// The first that decides the case's verdict; null if that comes from how it ended.
const MetricComparison* deciding_metric(const CaseComparison& result) {
  const auto found = std::ranges::find_if(result.metrics, [&](const MetricComparison& metric) {
    return metric.thresholds.is_gated && metric.why_not_judged.empty() &&
           metric.verdict == result.verdict;
  });
  return found == result.metrics.end() || result.verdict == Verdict::unchanged ? nullptr : &*found;
}

std::string describe_finding(const CaseComparison& result) {
  const MetricComparison* const metric = deciding_metric(result);
  if (metric == nullptr) {
    return result.reason.empty() ? "" : fmt::format("{}: {}", result.label(), result.reason);
  }
  const std::string& name = metric->key.metric;
  std::string text = fmt::format("In {}, {} went from {} to {}: {}.", result.label(),
                                 words_for(metric->key), format_metric(name, metric->base),
                                 format_metric(name, metric->candidate), change_cell(*metric).text);
  const std::vector<std::vector<Cell>> sites = site_change_table(result).rows;
  if (sites.empty() || sites[0][2].text.empty()) return text;
  return text + fmt::format(" The largest change at the peak is {} in {} ({}).", sites[0][0].text,
                            sites[0][1].text, sites[0][2].text);
}

/// The table of its metrics, and the first few of them for a chart.
void write_compared_metrics(PageWriter& page, const CaseComparison& result, const Sides& sides) {
  std::vector<MetricComparison> metrics = telling_metrics(result);
  const MetricComparison* const deciding = deciding_metric(result);
  std::ranges::stable_sort(metrics, std::greater(), [&](const MetricComparison& metric) {
    return std::pair(metric.gate, deciding != nullptr && metric.key == deciding->key);
  });
  page.field("rows_left_out", metrics.size() - std::min(metrics.size(), kMaxRows));
  metrics.resize(std::min(metrics.size(), kMaxRows));

  const auto repeats = [](const CaseResult* side, const MetricKey& key) {
    return side != nullptr ? values_of(*side, key) : std::vector<double>();
  };
  Table table{{{"metric and verdict"},
               {"base", Align::right},
               {"new", Align::right},
               {"change", Align::right}}};
  std::vector<MetricKey> drawn;
  for (const MetricComparison& metric : metrics) {
    const MetricKey& key = metric.key;
    table.rows.push_back({Cell{text_of(key), style_of(metric.gate), {}, describe_verdict(metric)},
                          repeats_cell(key.metric, repeats(sides[0], key)),
                          repeats_cell(key.metric, repeats(sides[1], key)), change_cell(metric)});
    const bool has_both = !repeats(sides[0], key).empty() && !repeats(sides[1], key).empty();
    if (has_both && drawn.size() < kMaxDrawnRows) drawn.push_back(key);
  }
  page.table_field("metrics", table);
  page.list_field("bars", drawn, [&](const MetricKey& key) {
    page.field("title", text_of(key)).field("unit", name_of(unit_of(key.metric)));
    page.list_field("sides", sides, [&](const CaseResult* side) {
      const std::vector<double> values = repeats(side, key);
      page.field("repeats", values).field("median", median(values));
      page.field("text", format_metric(key.metric, median(values)));
    });
  });
}

/// It gets no drawing if `flame_bytes` is 0.
void write_finding(PageWriter& page, const CaseComparison& result, const Sides& sides,
                   std::size_t flame_bytes) {
  const auto is_ok = [](const CaseResult* side) {
    return side != nullptr && side->outcome.status == Status::ok;
  };
  page.field("label", result.label()).field("verdict", name_of(result.verdict));
  page.field("gate", name_of(result.gate)).field("reason", result.reason);
  page.field("is_drawn", flame_bytes > 0).field("is_whole", std::ranges::all_of(sides, is_ok));
  write_compared_metrics(page, result, sides);
  page.table_field("sites", site_change_table(result));
  if (flame_bytes > 0 && result.has_stacks && sides[0] != nullptr && sides[1] != nullptr) {
    write_differential_flame_graph(page, sides[0]->profile, sides[1]->profile, flame_bytes);
  }
}

void write_findings(PageWriter& page, const Comparison& comparison, const Results& base,
                    const Results& candidate) {
  std::map<CaseIdentity, Sides> sides;
  for (const CaseResult& one : base.cases) sides[case_identity(one)][0] = &one;
  for (const CaseResult& one : candidate.cases) sides[case_identity(one)][1] = &one;

  BriefFindings brief = brief_findings(
      comparison, [](std::string_view name) { return "'" + shortened(name, 100) + "'"; });
  std::vector<const CaseComparison*>& found = brief.cases;
  page.field("renames", brief.renames);
  page.field("detail",
             found.empty() || !comparison.is_comparable ? "" : describe_finding(*found[0]));
  page.keep_first(found, kMaxFindings, "cases that changed: the worst");
  const std::size_t drawn = page.take(kMaxDrawnFindings, found.size(), "changed cases with charts");
  std::size_t count = 0;
  page.list_field("findings", found, [&](const CaseComparison* one) {
    write_finding(page, *one, sides[case_identity(one->name, one->params, one->allocator)],
                  count++ < drawn ? page.share_of(kMaxDifferenceFlameBytes) / drawn : 0);
  });
}

}  // namespace

Article comparison_article(std::string title, const Comparison& comparison, const Results& base,
                           const Results& candidate) {
  const auto write = [&](PageWriter& page) {
    page.field("headline", headline(comparison)).field("advice", advice(comparison));
    page.field("gate", name_of(comparison.is_comparable ? comparison.gate : Gate::undecided));
    write_findings(page, comparison, base, candidate);
    Table unchanged = unchanged_table(comparison, "case");
    page.keep_first(unchanged.rows, kMaxUnchanged, "unchanged cases");
    page.table_field("unchanged", unchanged);
    page.assertions_field(comparison.assertions);
    page.warnings_field(all_warnings(comparison));
    write_json(page.key("base"), base, Facts());
    write_json(page.key("new"), candidate, Facts());
  };
  return {"comparison", std::move(title), write};
}

}  // namespace peakmark

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/names.hpp"
#include "model/results_fields.hpp"
#include "model/summary.hpp"
#include "present/page/articles.hpp"
#include "present/page/checks_json.hpp"
#include "present/page/figure_words.hpp"
#include "present/page/flame_json.hpp"
#include "present/wording/comparison_wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxFindings = 300;
constexpr std::size_t kMaxDrawnFindings = 12;
constexpr std::size_t kMaxUnchanged = 2000;
constexpr std::size_t kMaxComparisonWarnings = 50;
constexpr std::size_t kMaxDifferenceFlameBytes = 4'000'000;

constexpr std::size_t kMaxRows = 16;

class CaseIndex {
 public:
  explicit CaseIndex(const Results& results) {
    for (const CaseResult& result : results.cases)
      cases_.try_emplace(case_identity(result), &result);
  }

  /// Null if this side lacks the case.
  [[nodiscard]] const CaseResult* find(const CaseComparison& result) const {
    const auto found = cases_.find(case_identity(result.name, result.params, result.allocator));
    return found == cases_.end() ? nullptr : found->second;
  }

 private:
  std::map<CaseIdentity, const CaseResult*> cases_;
};

/// The first that decides the case's verdict; null if that comes from how it ended.
const MetricComparison* deciding_metric(const CaseComparison& result) {
  const auto found = std::ranges::find_if(result.metrics, [&](const MetricComparison& metric) {
    return metric.thresholds.is_gated && metric.why_not_judged.empty() &&
           metric.verdict == result.verdict;
  });
  return found == result.metrics.end() || result.verdict == Verdict::unchanged ? nullptr : &*found;
}

/// Within each state of the gate, the largest growth comes first.
std::vector<const CaseComparison*> worst_first(const Comparison& comparison) {
  std::vector<const CaseComparison*> found = findings(comparison);
  std::ranges::stable_sort(found, std::greater(), [](const CaseComparison* result) {
    const MetricComparison* const metric = deciding_metric(*result);
    const double growth =
        metric != nullptr ? *metric->candidate / std::max(*metric->base, 1e-9) : HUGE_VAL;
    return std::tuple(result->gate, result->verdict == Verdict::regressed,
                      result->verdict != Verdict::unchanged, growth);
  });
  return found;
}

std::string describe_finding(const CaseComparison& result) {
  const MetricComparison* const metric = deciding_metric(result);
  if (metric == nullptr) {
    return result.reason.empty() ? "" : fmt::format("{}: {}", result.label(), result.reason);
  }
  const MetricRow row = row_of(*metric);
  std::string text = fmt::format("In {}, {} went from {} to {}: {}.", result.label(),
                                 words_for(metric->key), row.base, row.candidate, row.change);
  const std::vector<SiteRow> sites = site_rows(result);
  if (sites.empty() || sites[0].place.empty()) return text;
  return text + fmt::format(" The largest change at the peak is {} in {} ({}).", sites[0].change,
                            sites[0].function, sites[0].place);
}

class ComparisonWriter {
 public:
  ComparisonWriter(JsonWriter& json, Room& room, const Results& base, const Results& candidate)
      : json_(json), room_(room), base_(base), candidate_(candidate) {}

  void write(const Comparison& comparison) {
    std::vector<const CaseComparison*> found = worst_first(comparison);
    json_.field("headline", headline(comparison));
    json_.field("gate", name_of(comparison.is_comparable ? comparison.gate : Gate::undecided));
    json_.field("detail",
                found.empty() || !comparison.is_comparable ? "" : describe_finding(*found[0]));
    found.resize(room_.take(kMaxFindings, found.size(), "cases that changed: the worst"));
    const std::size_t drawn =
        room_.take(kMaxDrawnFindings, found.size(), "changed cases with charts");
    json_.key("findings").begin_array();
    for (std::size_t i = 0; i < found.size(); ++i) {
      write_finding(*found[i], i < drawn ? room_.share_of(kMaxDifferenceFlameBytes) / drawn : 0);
    }
    json_.end();
    write_unchanged(comparison);
    write_checks(json_, room_, comparison.assertions);
    std::vector<std::string> warnings = all_warnings(comparison);
    warnings.resize(room_.take(kMaxComparisonWarnings, warnings.size(), "warnings"));
    json_.field("warnings", warnings).field("advice", advice(comparison));
  }

 private:
  void write_row(const CaseComparison& result, const MetricComparison& metric) {
    const MetricRow row = row_of(metric);
    json_.begin_object(kOneLine).field("figure", row.figure).field("metric", metric.key.metric);
    json_.field("change", row.change)
        .field("verdict", row.verdict)
        .field("gate", name_of(row.gate));
    for (const auto& [name, side] : {std::pair("base", &base_), std::pair("new", &candidate_)}) {
      const CaseResult* const run = side->find(result);
      const std::vector<double> values = run != nullptr
                                             ? values_of(*run, metric.key.metric, metric.key.phase)
                                             : std::vector<double>();
      write_figure(json_.key(name), values);
      json_.field(std::string(name) + "_repeats", values);
    }
    json_.end();
  }

  /// It gets no drawing if `flame_bytes` is 0.
  void write_finding(const CaseComparison& result, std::size_t flame_bytes) {
    json_.begin_object().field("label", result.label()).field("verdict", name_of(result.verdict));
    json_.field("gate", name_of(result.gate)).field("reason", result.reason);
    const CaseResult* const before = base_.find(result);
    const CaseResult* const after = candidate_.find(result);
    const auto is_ok = [](const CaseResult* run) {
      return run != nullptr && run->outcome.status == Status::ok;
    };
    json_.field("is_drawn", flame_bytes > 0).field("is_whole", is_ok(before) && is_ok(after));

    std::vector<MetricRow> rows = telling_rows(result);
    const MetricComparison* const deciding = deciding_metric(result);
    std::ranges::stable_sort(rows, std::greater(), [&](const MetricRow& row) {
      return std::pair(row.gate, deciding != nullptr && row.figure == text_of(deciding->key));
    });
    json_.field("rows_left_out", rows.size() - std::min(rows.size(), kMaxRows));
    rows.resize(std::min(rows.size(), kMaxRows));
    json_.key("rows").begin_array();
    for (const MetricRow& row : rows) {
      write_row(result,
                *std::ranges::find(result.metrics, row.figure, [](const MetricComparison& metric) {
                  return text_of(metric.key);
                }));
    }
    json_.end().key("sites").begin_array();
    for (const SiteRow& site : site_rows(result)) {
      json_.begin_object(kOneLine).field("change", site.change).field("function", site.function);
      json_.field("place", site.place).field("callers", site.callers).end();
    }
    json_.end().key("flame");
    if (flame_bytes > 0 && result.has_stacks && before != nullptr && after != nullptr) {
      write_differential_flame_graph(json_, before->profile, after->profile, flame_bytes);
    } else {
      json_.null();
    }
    json_.end();
  }

  void write_unchanged(const Comparison& comparison) {
    std::size_t count = 0;
    json_.key("unchanged").begin_array();
    for (const CaseComparison& result : comparison.cases) {
      if (is_finding(result) || ++count > room_.share_of(kMaxUnchanged)) continue;
      json_.begin_object(kOneLine).field("label", result.label()).key("row");
      if (const MetricComparison* const metric = leading_metric(result)) {
        write_row(result, *metric);
      } else {
        json_.null();
      }
      json_.end();
    }
    json_.end();
    room_.note(room_.share_of(kMaxUnchanged), count, "unchanged cases");
  }

  JsonWriter& json_;
  Room& room_;
  CaseIndex base_;
  CaseIndex candidate_;
};

}  // namespace

Article comparison_article(std::string title, const Comparison& comparison, const Results& base,
                           const Results& candidate) {
  const auto write = [&](JsonWriter& json, Room& room) {
    ComparisonWriter(json, room, base, candidate).write(comparison);
    for (const auto& [name, side] : {std::pair("base", &base), std::pair("new", &candidate)}) {
      write_fields(json.key(name).begin_object(), *side, Facts());
      json.end();
    }
  };
  return {"comparison", std::move(title), write};
}

}  // namespace peakmark

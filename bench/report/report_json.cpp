#include "report/report_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <peakmark/size.hpp>
#include <set>

#include "model/json_fields.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "report/charts.hpp"
#include "report/plan_chart.hpp"

namespace peakmark {
namespace {

// For the whole page; several files share them equally.
constexpr std::size_t kMaxCases = 2000;
constexpr std::size_t kMaxPhases = 2000;
constexpr std::size_t kMaxCharts = 24;
constexpr std::size_t kMaxProblems = 50;
constexpr std::size_t kMaxWarnings = 50;

constexpr std::size_t kTailBytes = 2000;
constexpr std::array kTableMetrics = {metric::kPeakHeap,    metric::kHeapGrowth, metric::kPeakRss,
                                      metric::kPeakMapped,  metric::kLeaked,     metric::kWall,
                                      metric::kAllocations, metric::kRead};

bool is_ok(const CaseResult& result) { return result.outcome.status == Status::ok; }

std::string headline(const Results& results) {
  const std::vector<CaseResult>& cases = results.cases;
  if (cases.empty()) return "No case finished.";
  const CaseResult* highest = nullptr;
  double peak = 0;
  std::size_t unmeasured = 0;
  for (const CaseResult& result : cases) {
    if (!is_ok(result)) continue;
    const std::optional<double> heap = median(values_of(result, metric::kPeakHeap));
    if (!heap) ++unmeasured;
    if (!heap || (highest != nullptr && *heap <= peak)) continue;
    highest = &result;
    peak = *heap;
  }

  const auto ok_count = std::ranges::count_if(cases, is_ok);
  std::string text = fmt::format("{} of {} {} succeeded.", ok_count, cases.size(),
                                 cases.size() == 1 ? "case" : "cases");
  if (highest != nullptr) {
    const std::string size = format_size(static_cast<std::int64_t>(std::clamp(peak, 0.0, 9e18)));
    text += fmt::format(" {} peak heap is {}, in {}.", ok_count > 1 ? "Their highest" : "Its", size,
                        case_label(*highest));
  }
  if (unmeasured != 0) text += fmt::format(" The heap went unmeasured in {} of them.", unmeasured);
  return text;
}

/// The median and the range of the repeats, or null if it was not measured.
void write_figure(JsonWriter& json, const std::vector<double>& values) {
  if (values.empty()) {
    json.null();
    return;
  }
  const auto [low, high] = std::ranges::minmax(values);
  json.begin_object().field("median", median(values)).field("low", low).field("high", high).end();
}

/// A metric that does not apply is left out.
void write_figures(JsonWriter& json, const CaseResult& result, const Metrics& present,
                   std::optional<std::string_view> phase) {
  json.key("figures").begin_object();
  for (const char* name : kTableMetrics) {
    if (present.contains(name)) write_figure(json.key(name), values_of(result, name, phase));
  }
  if (value_of(present, metric::kPeakDevice) > 0) {
    write_figure(json.key(metric::kPeakDevice), values_of(result, metric::kPeakDevice, phase));
  }
  json.end();
}

void write_chart(JsonWriter& json, const Chart& chart) {
  json.begin_object(kOneLine).field("title", chart.title).field("axis", chart.axis);
  json.field("folded", chart.folded).key("places").begin_array();
  for (const ChartPlace& place : chart.places) {
    json.begin_object().field("label", place.label).field("number", place.number).end();
  }
  json.end().key("series").begin_array();
  for (const ChartSeries& series : chart.series) {
    json.begin_object().field("label", series.label).key("points").begin_array();
    for (const CaseResult* result : series.cases) {
      if (result == nullptr) {
        json.null();
        continue;
      }
      json.begin_object().field("status", name_of(result->outcome.status));
      json.key("figures").begin_object();
      for (const char* name : {metric::kPeakHeap, metric::kPeakRss, metric::kRead}) {
        // A case that stopped early never reached its peak, so its figure would bend the curve.
        write_figure(json.key(name),
                     is_ok(*result) ? values_of(*result, name) : std::vector<double>());
      }
      json.end().end();
    }
    json.end().end();
  }
  json.end().end();
}

/// One file's part of the page.
class RunWriter {
 public:
  RunWriter(JsonWriter& json, const Results& results, std::size_t file_count)
      : json_(json), results_(results), file_count_(file_count) {}

  void write() {
    json_.field("headline", headline(results_));
    write_run_facts(json_, results_);
    write_allocators();
    json_.field("libraries", library_versions(results_));
    write_hosts();
    write_cases();
    write_problems();
    write_warnings();
    write_charts();
    write_plan_chart(json_.key("plan_chart"), results_);
    json_.field("folded", folded_);
  }

 private:
  [[nodiscard]] std::size_t share_of(std::size_t most) const {
    return std::max<std::size_t>(1, most / file_count_);
  }

  void note_folded(std::size_t shown, std::size_t total, std::string_view what) {
    if (shown < total) folded_.push_back(fmt::format("Shows {} of {} {}.", shown, total, what));
  }

  void write_allocators() {
    std::set<std::string> names;
    for (const CaseResult& result : results_.cases) {
      const std::optional<Allocator>& bound = result.bound_allocator;
      if (bound) names.insert(bound->name + (bound->version.empty() ? "" : " ") + bound->version);
    }
    json_.field("allocators", std::vector(names.begin(), names.end()));
  }

  void write_hosts() {
    std::set<std::string> hosts;
    for (const CaseResult& result : results_.cases) {
      hosts.insert(machine_of(results_, result).hostname);
    }
    json_.field("hosts", std::vector(hosts.begin(), hosts.end()));
  }

  void write_cases() {
    std::vector<double> ranks;
    for (const CaseResult& result : results_.cases) {
      const bool has_failed = !is_ok(result) && result.outcome.status != Status::skipped;
      ranks.push_back(has_failed ? std::numeric_limits<double>::max() : rank_by_peak(result));
    }
    const std::vector<std::size_t> shown = highest_ranks(ranks, share_of(kMaxCases));
    note_folded(shown.size(), ranks.size(), "cases: any that failed, then the highest peaks");

    std::size_t phase_count = 0;
    json_.key("cases").begin_array();
    for (const std::size_t index : shown) {
      const CaseResult& result = results_.cases[index];
      const Summary summary = summarize(result);
      json_.begin_object(kOneLine).field("label", case_label(result));
      write_outcome(json_, result.outcome);
      json_.field("is_probed", summary.rss_and_time_from == Pass::probed);
      json_.field("repeats", telling_samples(result).size());
      write_figures(json_, result, summary.metrics, std::nullopt);
      const bool is_scenario = result.kind == CaseKind::scenario;
      json_.object_field("counters", is_scenario ? summary.counters : Counters());
      json_.key("phases").begin_array();
      for (const Phase& phase : summary.phases) {
        if (++phase_count > share_of(kMaxPhases)) continue;
        json_.begin_object().field("name", phase.name);
        write_figures(json_, result, phase.metrics, phase.name);
        json_.end();
      }
      json_.end().end();
    }
    json_.end();
    note_folded(share_of(kMaxPhases), phase_count, "phases");
  }

  void write_problems() {
    std::size_t count = 0;
    json_.key("problems").begin_array();
    for (const CaseResult& result : results_.cases) {
      if (is_ok(result) || ++count > share_of(kMaxProblems)) continue;
      const std::string_view output = result.output_tail;
      json_.begin_object(kOneLine).field("label", case_label(result));
      write_outcome(json_, result.outcome);
      json_.field("reason", result.reason);
      json_.field("output", output.substr(output.size() - std::min(output.size(), kTailBytes)));
      json_.end();
    }
    json_.end();
    note_folded(share_of(kMaxProblems), count, "accounts of cases that did not succeed");
  }

  void write_warnings() {
    std::map<std::string_view, std::vector<const CaseResult*>> cases_by_text;
    for (const CaseResult& result : results_.cases) {
      for (const std::string& text : result.warnings) cases_by_text[text].push_back(&result);
    }
    std::size_t count = 0;
    json_.key("warnings").begin_array();
    for (const auto& [text, cases] : cases_by_text) {
      if (++count > share_of(kMaxWarnings)) break;
      json_.begin_object(kOneLine).field("text", text).field("case_count", cases.size());
      json_.field("first_case", case_label(*cases.front())).end();
    }
    json_.end();
    note_folded(share_of(kMaxWarnings), cases_by_text.size(), "warnings");
  }

  void write_charts() {
    const auto [charts, folded_count] = plan_charts(results_, share_of(kMaxCharts));
    json_.key("charts").begin_array();
    for (const Chart& chart : charts) write_chart(json_, chart);
    json_.end();
    note_folded(charts.size(), charts.size() + folded_count, "charts");
  }

  JsonWriter& json_;
  const Results& results_;
  std::size_t file_count_;
  std::vector<std::string> folded_;
};

}  // namespace

void write_report_json(const TextSink& sink, const std::vector<ReportInput>& inputs) {
  JsonWriter json(sink);
  json.begin_object().key("runs").begin_array();
  for (const ReportInput& input : inputs) {
    json.begin_object().field("file", input.file);
    RunWriter(json, input.results, inputs.size()).write();
    json.end();
  }
  json.end().end();
}

}  // namespace peakmark

#include "present/page/run_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <peakmark/size.hpp>
#include <set>

#include "model/names.hpp"
#include "model/results_fields.hpp"
#include "model/summary.hpp"
#include "present/page/charts.hpp"
#include "present/page/plan_chart.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxShownCases = 2000;
constexpr std::size_t kMaxPhases = 2000;
constexpr std::size_t kMaxCharts = 24;
constexpr std::size_t kMaxProblems = 50;
constexpr std::size_t kMaxWarnings = 50;

constexpr std::size_t kTailBytes = 2000;
constexpr std::array kTableMetrics = {
    metric::kPeakHeap,   metric::kHeapGrowth, metric::kPeakRss,     metric::kPeakMapped,
    metric::kLeaked,     metric::kWall,       metric::kAllocations, metric::kRead,
    metric::kPeakDevice, metric::kPeakPinned, metric::kPeakManaged};

bool is_ok(const CaseResult& result) { return result.outcome.status == Status::ok; }

struct Peak {
  std::int64_t bytes;
  const CaseResult* result;
};

/// Of the cases that succeeded, in rising order.
std::vector<Peak> peaks_of(const Results& results, const char* metric_name) {
  std::vector<Peak> peaks;
  for (const CaseResult& result : results.cases) {
    const std::optional<double> bytes = median(values_of(result, metric_name));
    if (!is_ok(result) || !bytes) continue;
    peaks.push_back({static_cast<std::int64_t>(std::clamp(*bytes, 0.0, 9e18)), &result});
  }
  std::ranges::stable_sort(peaks, {}, &Peak::bytes);
  return peaks;
}

std::string describe_range(std::string_view memory, const std::vector<Peak>& peaks) {
  const std::string lowest = format_size(peaks.front().bytes);
  const std::string highest = format_size(peaks.back().bytes);
  const std::string label = case_label(*peaks.back().result);
  if (peaks.size() == 1) return fmt::format("The peak {} is {}, in {}. ", memory, highest, label);
  if (lowest == highest) return fmt::format("The peak {} is {} throughout. ", memory, highest);
  return fmt::format("The peak {} ranges from {} to {}, and is highest in {}. ", memory, lowest,
                     highest, label);
}

/// A metric that does not apply is left out.
void write_figures(JsonWriter& json, const CaseResult& result, const Metrics& present,
                   std::optional<std::string_view> phase) {
  json.key("figures").begin_object();
  for (const char* name : kTableMetrics) {
    if (present.contains(name)) write_figure(json.key(name), values_of(result, name, phase));
  }
  json.end();
}

void write_chart(JsonWriter& json, const Chart& chart) {
  json.begin_object(kOneLine).field("title", chart.title).field("axis", chart.axis);
  constexpr std::array kKindNames = {"peaks", "heat_map", "trade_off"};
  json.field("kind", kKindNames.at(static_cast<std::size_t>(chart.kind)));
  json.field("series_axis", chart.series_axis).field("metric", chart.metric);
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
      for (const char* name : {metric::kPeakHeap, metric::kPeakRss, metric::kPeakMapped,
                               metric::kPeakDevice, metric::kRead, metric::kWall}) {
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
  RunWriter(JsonWriter& json, Room& room, const Results& results)
      : json_(json), room_(room), results_(results) {}

  void write() {
    write_fields(json_, results_, Facts());
    write_allocators();
    json_.field("libraries", library_versions(results_));
    write_hosts();
    write_cases();
    write_problems();
    write_warnings();
    write_charts();
    write_plan_chart(json_.key("plan_chart"), results_);
  }

 private:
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
    for (const CaseResult& result : results_.cases) ranks.push_back(rank_by_interest(result));
    const std::vector<std::size_t> shown = highest_ranks(ranks, room_.share_of(kMaxShownCases));
    room_.note(shown.size(), ranks.size(), "cases: any that failed, then the highest peaks");

    std::size_t phase_count = 0;
    json_.key("cases").begin_array();
    for (const std::size_t index : shown) {
      const CaseResult& result = results_.cases[index];
      const Summary summary = summarize(result);
      json_.begin_object(kOneLine).field("label", case_label(result));
      write_fields(json_, result.outcome);
      json_.field("is_probed", summary.rss_and_time_from == Pass::probed);
      json_.field("repeats", telling_samples(result).size());
      write_figures(json_, result, summary.metrics, std::nullopt);
      const bool is_scenario = result.kind == CaseKind::scenario;
      json_.object_field("counters", is_scenario ? summary.counters : Counters());
      json_.key("phases").begin_array();
      for (const Phase& phase : summary.phases) {
        if (++phase_count > room_.share_of(kMaxPhases)) continue;
        json_.begin_object().field("name", phase.name);
        write_figures(json_, result, phase.metrics, phase.name);
        json_.end();
      }
      json_.end().end();
    }
    json_.end();
    room_.note(room_.share_of(kMaxPhases), phase_count, "phases");
  }

  void write_problems() {
    std::size_t count = 0;
    json_.key("problems").begin_array();
    for (const CaseResult& result : results_.cases) {
      if (is_ok(result) || ++count > room_.share_of(kMaxProblems)) continue;
      const std::string_view output = result.output_tail;
      json_.begin_object(kOneLine).field("label", case_label(result));
      write_fields(json_, result.outcome);
      json_.field("reason", result.reason);
      json_.field("output", output.substr(output.size() - std::min(output.size(), kTailBytes)));
      json_.end();
    }
    json_.end();
    room_.note(room_.share_of(kMaxProblems), count, "accounts of cases that did not succeed");
  }

  void write_warnings() {
    std::map<std::string_view, std::vector<const CaseResult*>> cases_by_text;
    for (const CaseResult& result : results_.cases) {
      for (const std::string& text : result.warnings) cases_by_text[text].push_back(&result);
    }
    std::size_t count = 0;
    json_.key("warnings").begin_array();
    for (const auto& [text, cases] : cases_by_text) {
      if (++count > room_.share_of(kMaxWarnings)) break;
      json_.begin_object(kOneLine).field("text", text).field("case_count", cases.size());
      json_.field("first_case", case_label(*cases.front())).end();
    }
    json_.end();
    room_.note(room_.share_of(kMaxWarnings), cases_by_text.size(), "warnings");
  }

  void write_charts() {
    const auto [charts, folded_count] = plan_charts(results_, room_.share_of(kMaxCharts));
    json_.key("charts").begin_array();
    for (const Chart& chart : charts) write_chart(json_, chart);
    json_.end();
    room_.note(charts.size(), charts.size() + folded_count, "charts");
  }

  JsonWriter& json_;
  Room& room_;
  const Results& results_;
};

}  // namespace

std::string sweep_headline(const Results& results) {
  const std::vector<CaseResult>& cases = results.cases;
  if (cases.empty()) return "No case finished.";
  const auto ok_count = std::ranges::count_if(cases, is_ok);
  std::string text;
  const std::vector<Peak> heaps = peaks_of(results, metric::kPeakHeap);
  if (!heaps.empty()) {
    text = describe_range("heap", heaps);
  } else if (const std::vector<Peak> rss = peaks_of(results, metric::kPeakRss); !rss.empty()) {
    text = describe_range("RSS", rss);
  }
  const std::vector<Peak> devices = peaks_of(results, metric::kPeakDevice);
  if (!devices.empty() && devices.back().bytes > 0) {
    text += fmt::format("Device memory peaks at {}. ", format_size(devices.back().bytes));
  }
  const std::string count = fmt::format("{} of {} {} succeeded.", ok_count, cases.size(),
                                        cases.size() == 1 ? "case" : "cases");
  text = ok_count == std::ssize(cases) ? text + count : count + " " + text;
  if (text.ends_with(' ')) text.pop_back();
  if (const auto unmeasured = ok_count - std::ssize(heaps); unmeasured != 0) {
    text += fmt::format(" The heap went unmeasured in {} of them.", unmeasured);
  }
  return text;
}

void write_run_fields(JsonWriter& json, Room& room, const Results& results) {
  RunWriter(json, room, results).write();
}

}  // namespace peakmark

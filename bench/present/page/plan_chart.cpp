#include "present/page/plan_chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/page/charts.hpp"
#include "present/page/report_json.hpp"

namespace peakmark {
namespace {

constexpr const char* kPlanned = "planned_device_bytes";
constexpr std::size_t kMaxPlannedCases = 32;

/// Each figure has a value for each repeat.
struct PlannedCase {
  const CaseResult* result;
  std::vector<double> planned;
  std::vector<double> measured;

  [[nodiscard]] bool is_above_plan() const {
    return !std::ranges::equal(measured, planned, std::less_equal()) && !measured.empty();
  }
};

std::vector<PlannedCase> planned_cases(const Results& results) {
  std::vector<PlannedCase> cases;
  for (const CaseResult& result : results.cases) {
    PlannedCase one{&result};
    for (const Sample* sample : telling_samples(result)) {
      const auto found = sample->counters.find(kPlanned);
      if (found != sample->counters.end()) one.planned.push_back(found->second);
    }
    if (median(one.planned).value_or(0) <= 0) continue;
    // A case that stopped early never reached its peak.
    const bool is_whole = result.outcome.status == Status::ok;
    if (is_whole) one.measured = values_of(result, metric::kPeakDevice);
    cases.push_back(std::move(one));
  }
  return cases;
}

std::string verdict(const std::vector<PlannedCase>& cases) {
  const auto measured =
      std::ranges::count_if(cases, [](const PlannedCase& one) { return !one.measured.empty(); });
  const auto above = std::ranges::count_if(cases, &PlannedCase::is_above_plan);
  if (measured == 0) return "No case with a plan was measured.";
  return fmt::format("The peak is above the plan in {} of {} measured {}.",
                     above == 0 ? "none" : std::to_string(above), measured,
                     measured == 1 ? "case" : "cases");
}

/// Leaves out the parameters that all the cases share.
std::string short_label(const CaseResult& result, const std::vector<PlannedCase>& cases) {
  Parameters params = result.params;
  std::erase_if(params, [&](const Parameter& parameter) {
    return cases.size() > 1 && std::ranges::all_of(cases, [&](const PlannedCase& other) {
             return std::ranges::count(other.result->params, parameter) != 0;
           });
  });
  return case_label(result.name, params, result.allocator.name);
}

void write_point(JsonWriter& json, const CaseResult& result, const std::vector<double>& values) {
  json.begin_object().field("status", name_of(result.outcome.status));
  write_figure(json.key("figures").begin_object().key(metric::kPeakDevice), values);
  json.end().end();
}

}  // namespace

void write_plan_chart(JsonWriter& json, const Results& results) {
  std::vector<PlannedCase> cases = planned_cases(results);
  if (cases.empty()) {
    json.null();
    return;
  }
  std::vector<std::string> notes = {verdict(cases)};
  if (cases.size() > kMaxPlannedCases) {
    notes.push_back(fmt::format("Shows {} of {} cases: any above their plan, then the largest.",
                                kMaxPlannedCases, cases.size()));
  }
  std::vector<double> ranks;
  ranks.reserve(cases.size());
  for (const PlannedCase& one : cases) {
    ranks.push_back(one.is_above_plan() ? std::numeric_limits<double>::max() : one.planned.front());
  }
  const std::vector<std::size_t> shown = highest_ranks(ranks, kMaxPlannedCases);

  json.begin_object(kOneLine);
  json.field("title", "Device memory: planned against measured").field("axis", "");
  json.field("kind", "peaks").field("folded", notes).key("places").begin_array();
  for (const std::size_t index : shown) {
    json.begin_object().field("label", short_label(*cases[index].result, cases));
    json.key("number").null().end();
  }
  json.end().key("series").begin_array();
  for (const auto figure : {&PlannedCase::planned, &PlannedCase::measured}) {
    json.begin_object().field("label", figure == &PlannedCase::planned ? "planned" : "measured");
    json.key("points").begin_array();
    for (const std::size_t index : shown) {
      write_point(json, *cases[index].result, cases[index].*figure);
    }
    json.end().end();
  }
  json.end().end();
}

}  // namespace peakmark

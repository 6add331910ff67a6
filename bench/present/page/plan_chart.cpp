#include <limits>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/page/charts.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxPlannedCases = 32;

/// For each repeat.
std::vector<double> planned_bytes(const CaseResult& result) {
  std::vector<double> planned;
  for (const Sample* sample : telling_samples(result)) {
    const auto found = sample->counters.find("planned_device_bytes");
    if (found != sample->counters.end()) planned.push_back(found->second);
  }
  return planned;
}

bool is_measured(const CaseResult* result) {
  return !drawn_values(result, metric::kPeakDevice).empty();
}

bool is_above_plan(const CaseResult* result) {
  return is_measured(result) && !std::ranges::equal(drawn_values(result, metric::kPeakDevice),
                                                    planned_bytes(*result), std::less_equal());
}

std::string plan_verdict(const Cases& cases) {
  const auto measured = std::ranges::count_if(cases, is_measured);
  const auto above = std::ranges::count_if(cases, is_above_plan);
  if (measured == 0) return "No case with a plan was measured.";
  return fmt::format("The peak is above the plan in {} of {} measured {}.",
                     above == 0 ? "none" : std::to_string(above), measured,
                     measured == 1 ? "case" : "cases");
}

/// Leaves out the parameters that all the cases share.
std::string short_label(const CaseResult& result, const Cases& cases) {
  Parameters params = result.params;
  std::erase_if(params, [&](const Parameter& parameter) {
    return cases.size() > 1 && std::ranges::all_of(cases, [&](const CaseResult* other) {
             return std::ranges::count(other->params, parameter) != 0;
           });
  });
  return case_label(result.name, params, result.allocator.name);
}

}  // namespace

std::optional<Chart> plan_chart(const Results& results) {
  Cases cases = pointers_to(results.cases);
  std::erase_if(cases,
                [](const auto* one) { return median(planned_bytes(*one)).value_or(0) <= 0; });
  if (cases.empty()) return std::nullopt;
  Chart chart{.title = "Device memory: planned against measured",
              .metrics = {metric::kPeakDevice},
              .notes = {plan_verdict(cases)}};
  if (cases.size() > kMaxPlannedCases) {
    chart.notes.push_back(
        fmt::format("Shows {} of {} cases: any above their plan, then the largest.",
                    kMaxPlannedCases, cases.size()));
  }
  Cases shown = cases;
  keep_highest(shown, kMaxPlannedCases, [](const CaseResult* one) {
    return is_above_plan(one) ? std::numeric_limits<double>::max() : planned_bytes(*one).front();
  });
  for (const CaseResult* one : shown) chart.places.push_back(short_label(*one, cases));
  chart.series = {{"planned", shown, planned_bytes}, {"measured", shown}};
  return chart;
}

}  // namespace peakmark

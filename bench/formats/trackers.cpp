#include "formats/trackers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/format_table.hpp"
#include "model/names.hpp"

namespace peakmark {

std::vector<TrackedMetric> tracked_metrics(const CaseResult& result) {
  if (result.outcome.status != Status::ok || result.samples.empty()) return {};
  std::vector<MetricKey> keys = {
      {metric::kPeakFootprint}, {metric::kPeakHeap}, {metric::kPeakMapped}, {metric::kPeakRss},
      {metric::kAllocations},   {metric::kRead},     {metric::kWall}};
  for (const Phase& phase : result.samples[0].phases)
    keys.push_back({metric::kPeakHeap, phase.name});
  std::vector<TrackedMetric> tracked;
  for (const MetricKey& key : keys) {
    const std::vector<double> values = values_of(result, key);
    if (values.empty()) continue;
    tracked.push_back({key, *median(values), std::ranges::min(values), std::ranges::max(values)});
  }
  return tracked;
}

std::vector<std::string> tracker_caveats(const Selection& selection) {
  std::vector<std::string> failed;
  std::vector<std::string> unmeasured;
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) {
      if (result->outcome.status != Status::ok) {
        failed.push_back(case_label(*result));
      } else if (values_of(*result, metric::kPeakHeap).empty() ||
                 values_of(*result, metric::kPeakRss).empty()) {
        unmeasured.push_back(case_label(*result));
      }
    }
  }
  std::vector<std::string> caveats;
  const auto add = [&](std::string_view text, const std::vector<std::string>& labels) {
    if (labels.empty()) return;
    caveats.push_back(
        fmt::format("{}: {}{}.", text, labels[0],
                    labels.size() > 1 ? fmt::format(" and {} more", labels.size() - 1) : ""));
  };
  add("A case that is not ok has no figures", failed);
  add("What was not measured is left out", unmeasured);
  return caveats;
}

}  // namespace peakmark

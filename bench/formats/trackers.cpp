#include "formats/trackers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/format_table.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

constexpr std::array kDeviceMetrics = {metric::kPeakDevice, metric::kPeakPinned,
                                       metric::kPeakManaged, metric::kDeviceAllocations};

bool has_used_a_device(const CaseResult& result) {
  return std::ranges::any_of(kDeviceMetrics, [&](const char* name) {
    return std::ranges::any_of(values_of(result, name), [](double value) { return value > 0; });
  });
}

bool lacks_a_figure(const CaseResult& result) {
  const auto lacks = [&](const char* name) { return values_of(result, name).empty(); };
  return lacks(metric::kPeakHeap) || lacks(metric::kPeakRss) ||
         std::ranges::any_of(kMetrics, [&](const Metric& metric) {
           return metric.scope == Metric::loop && result.samples[0].metrics.contains(metric.name) &&
                  lacks(metric.name);
         });
}

}  // namespace

std::vector<TrackedMetric> tracked_metrics(const CaseResult& result) {
  if (result.outcome.status != Status::ok || result.samples.empty()) return {};
  std::vector<MetricKey> keys = {
      {metric::kPeakFootprint}, {metric::kPeakHeap}, {metric::kPeakMapped}, {metric::kPeakRss},
      {metric::kAllocations},   {metric::kRead},     {metric::kWall}};
  for (const Phase& phase : result.samples[0].phases)
    keys.push_back({metric::kPeakHeap, phase.name});
  for (const Metric& metric : kMetrics) {
    if (metric.scope == Metric::loop) keys.push_back({metric.name});
  }
  if (has_used_a_device(result)) {
    for (const char* name : kDeviceMetrics) keys.push_back({name});
  }
  std::vector<TrackedMetric> tracked;
  for (const MetricKey& key : keys) {
    const std::vector<double> values = values_of(result, key);
    if (values.empty()) continue;
    tracked.push_back({key, *median(values), std::ranges::min(values), std::ranges::max(values)});
  }
  return tracked;
}

bool is_of_loop_or_device(std::string_view metric_name) {
  return metric_named(metric_name).scope == Metric::loop ||
         std::ranges::count(kDeviceMetrics, metric_name) != 0;
}

std::vector<std::string> tracker_caveats(const Selection& selection) {
  std::vector<std::string> failed;
  std::vector<std::string> unmeasured;
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) {
      if (result->outcome.status != Status::ok) {
        failed.push_back(case_label(*result));
      } else if (lacks_a_figure(*result)) {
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

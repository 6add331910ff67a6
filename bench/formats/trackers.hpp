#pragma once

#include <vector>

#include "model/summary.hpp"

// What the formats of benchmark trackers share.

namespace peakmark {

/// One metric of a case, over its repeats.
struct TrackedMetric {
  MetricKey key;
  double median = 0;
  double lowest = 0;
  double highest = 0;
};

/// The few that are worth a series each: the peaks, allocations, bytes read and time, each phase's
/// peak heap, a loop's figures, and a device's if one was used. None that was not measured, and
/// none unless the case is ok, since a tracker would take a crash for a saving.
[[nodiscard]] std::vector<TrackedMetric> tracked_metrics(const CaseResult& result);

[[nodiscard]] bool is_of_loop_or_device(std::string_view metric_name);

}  // namespace peakmark

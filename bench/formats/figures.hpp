#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// One metric of a case, over its repeats.
struct Figure {
  std::string metric;
  std::string phase;  ///< Empty for the whole process.
  double median = 0;
  double lowest = 0;
  double highest = 0;

  /// "peak_heap_bytes", or "peak_heap_bytes@write".
  [[nodiscard]] std::string name() const { return phase.empty() ? metric : metric + "@" + phase; }
};

/// The few that are worth a series each: the peaks, allocations, bytes read and time, and each
/// phase's peak heap. None that was not measured, and none unless the case is ok, since a tracker
/// would take a crash for a saving.
[[nodiscard]] std::vector<Figure> tracked_figures(const CaseResult& result);

/// "bytes", "seconds" or "count".
[[nodiscard]] std::string_view unit_label(std::string_view metric_name);

/// Exactly, and a whole number without a point or an exponent.
[[nodiscard]] std::string plain_number(double number);

}  // namespace peakmark

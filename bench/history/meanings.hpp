#pragma once

#include <map>
#include <string>

namespace peakmark {

/// For each metric that has been redefined, the number of its definition. Any other is at its
/// first.
using Meanings = std::map<std::string, int>;

/// Raise a metric's number here, as in {metric::kPeakHeap, 2}, when an unchanged program would get
/// another figure. It then takes a new baseline, and the step is no change point.
[[nodiscard]] inline Meanings current_meanings() { return {}; }

[[nodiscard]] inline int meaning_of(const Meanings& meanings, const std::string& metric) {
  const auto found = meanings.find(metric);
  return found == meanings.end() ? 1 : found->second;
}

}  // namespace peakmark

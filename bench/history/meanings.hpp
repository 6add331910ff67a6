#pragma once

#include <map>
#include <string>

#include "profile/metrics.hpp"

namespace peakmark {

/// For each metric that has been redefined, the number of its definition. Any other is at its
/// first.
using Meanings = std::map<std::string, int>;

[[nodiscard]] inline Meanings current_meanings() {
  Meanings meanings;
  for (const Metric& metric : kMetrics) {
    if (metric.definition != 1) meanings[metric.name] = metric.definition;
  }
  return meanings;
}

[[nodiscard]] inline int meaning_of(const Meanings& meanings, const std::string& metric) {
  const auto found = meanings.find(metric);
  return found == meanings.end() ? 1 : found->second;
}

}  // namespace peakmark

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// A position on a chart's axis.
struct ChartPlace {
  std::string label;
  std::optional<double> number;  ///< Set on all of a chart's places, or on none.
};

struct ChartSeries {
  std::string label;
  std::vector<const CaseResult*> cases;  ///< One for each place; null where there is no case.
};

/// Lines if its places have numbers, and otherwise groups of bars.
struct Chart {
  std::string title;
  std::string axis;
  std::vector<ChartPlace> places;
  std::vector<ChartSeries> series;
  std::vector<std::string> folded;  ///< A sentence for each thing that was left out.
};

struct Charts {
  std::vector<Chart> charts;
  std::size_t folded_count = 0;
};

/// Peak against each parameter that varies, and the allocators side by side.
/// The charts point into `results`.
[[nodiscard]] Charts plan_charts(const Results& results, std::size_t max_charts);

/// The median peak heap, or the peak RSS where the heap went unmeasured; 0 if both did.
[[nodiscard]] double rank_by_peak(const CaseResult& result);

/// The indices of the `count` highest ranks, in rising order of index.
[[nodiscard]] std::vector<std::size_t> highest_ranks(const std::vector<double>& ranks,
                                                     std::size_t count);

}  // namespace peakmark

#pragma once

#include <fmt/core.h>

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

enum class ChartKind {
  peaks,     ///< Lines if its places have numbers, and otherwise groups of bars.
  heat_map,  ///< A column for each place, and a row for each series.
  trade_off,
};

struct Chart {
  std::string title;
  std::string axis;
  std::vector<ChartPlace> places;
  std::vector<ChartSeries> series;
  std::vector<std::string> folded;  ///< A sentence for each thing that was left out.
  ChartKind kind = ChartKind::peaks;
  std::string series_axis;  ///< Of a heat map.
  std::string metric;       ///< The memory of a trade-off.
};

/// At most `most` of the items, with both ends. The chart says so if that is not all.
template <typename Item>
[[nodiscard]] std::vector<Item> evenly_picked(const std::vector<Item>& items, std::size_t most,
                                              std::string_view noun, Chart& chart) {
  if (items.size() <= most) return items;
  chart.folded.push_back(
      fmt::format("Shows {} of {} {}, evenly picked.", most, items.size(), noun));
  std::vector<Item> picked;
  for (std::size_t i = 0; i < most; ++i)
    picked.push_back(items[i * (items.size() - 1) / (most - 1)]);
  return picked;
}

struct Charts {
  std::vector<Chart> charts;
  std::size_t folded_count = 0;
};

/// Peak against each parameter that varies, the allocators side by side, a heat map and the
/// trade-offs with time. The charts point into `results`.
[[nodiscard]] Charts plan_charts(const Results& results, std::size_t max_charts);

/// The median peak heap, or the peak RSS where the heap went unmeasured, or the device's peak if
/// that is higher.
[[nodiscard]] double rank_by_peak(const CaseResult& result);

/// Higher for a case that the reader would miss more: any that failed, then the highest peaks.
[[nodiscard]] double rank_by_interest(const CaseResult& result);

/// The indices of the `count` highest ranks, in rising order of index.
[[nodiscard]] std::vector<std::size_t> highest_ranks(const std::vector<double>& ranks,
                                                     std::size_t count);

}  // namespace peakmark

#pragma once

#include <fmt/format.h>

#include "present/page/page_writer.hpp"
#include "present/page/sweep.hpp"

// Charts of cases. They point into the results.

namespace peakmark {

struct ChartSeries {
  std::string label;
  Cases cases;  ///< One for each place; null where there is no case.
  /// If set, what is drawn in place of the metric.
  std::vector<double> (*own_values)(const CaseResult&) = nullptr;
};

enum class ChartKind {
  lines,  ///< Its places are numbers.
  bars,
  heat_map,  ///< A column for each place, and a row for each series.
  trade_off,
};
constexpr auto names_of(ChartKind) { return std::array{"lines", "bars", "heat_map", "trade_off"}; }

struct Chart {
  std::string title;
  std::string axis;
  ChartKind kind = ChartKind::bars;
  std::string series_axis;           ///< Of a heat map.
  std::vector<const char*> metrics;  ///< A panel for each. If empty, the figures decide.
  std::vector<std::string> places;   ///< Along the axis.
  std::vector<ChartSeries> series;
  std::vector<std::string> notes;  ///< Among them, a sentence for each thing that was left out.
  Table best;                      ///< Of a trade-off.
};

/// At most `most` of the items, with both ends. The chart says so if that is not all.
template <typename Item>
[[nodiscard]] std::vector<Item> evenly_picked(const std::vector<Item>& items, std::size_t most,
                                              std::string_view noun, Chart& chart) {
  if (items.size() <= most) return items;
  chart.notes.push_back(fmt::format("Shows {} of {} {}, evenly picked.", most, items.size(), noun));
  std::vector<Item> picked;
  for (std::size_t i = 0; i < most; ++i)
    picked.push_back(items[i * (items.size() - 1) / (most - 1)]);
  return picked;
}

/// Peak against each parameter that varies, the allocators side by side, a heat map and the
/// trade-offs with time.
[[nodiscard]] std::vector<Chart> sweep_charts(const Results& results);

/// Memory against time. It has no places; its first series has the best trade-offs, leanest
/// first, and its second the rest. Empty unless two cases have both figures.
[[nodiscard]] std::optional<Chart> trade_off_chart(const Sweep& sweep);

/// Planned and measured device memory, if any case has the counter planned_device_bytes.
[[nodiscard]] std::optional<Chart> plan_chart(const Results& results);

/// Into the object that is open.
void write_chart(PageWriter& page, const Chart& chart);

/// Empty unless the case is ok: one that stopped early never reached its peak.
[[nodiscard]] std::vector<double> drawn_values(const CaseResult* result, const char* metric_name);

/// Higher for a case that the reader would miss more: any that failed, then the highest peaks.
[[nodiscard]] double rank_by_interest(const CaseResult* result);

}  // namespace peakmark

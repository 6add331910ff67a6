#include "present/page/charts.hpp"

#include <limits>
#include <map>

#include "model/names.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxSeries = 8;  // As many as a reader can tell apart.
constexpr std::size_t kMaxBarGroups = 16;
constexpr std::size_t kMaxLinePoints = 64;
constexpr std::size_t kMaxHeatSide = 32;

/// The median footprint, or where that went unmeasured the heap or the RSS; or the device's peak if
/// that is higher.
double rank_by_peak(const CaseResult* result) {
  std::optional<double> host;
  for (const char* name : {metric::kPeakFootprint, metric::kPeakHeap, metric::kPeakRss}) {
    if (!host) host = median(values_of(*result, name));
  }
  return std::max(host, median(values_of(*result, metric::kPeakDevice))).value_or(0);
}

double highest_peak(const Group& group) {
  return rank_by_peak(std::ranges::max(group.cases, {}, rank_by_peak));
}

void fill(Chart& chart, const std::vector<Group>& places, const Labeller& series_of) {
  Cases cases;
  std::map<const CaseResult*, std::size_t> place_of;
  for (const Group& place : places) {
    cases.insert(cases.end(), place.cases.begin(), place.cases.end());
    for (const CaseResult* result : place.cases) place_of[result] = chart.places.size();
    chart.places.push_back(place.label);
  }
  std::ranges::sort(cases);  // Back to the order of the file.
  // From the lowest peak to the highest, since the highest few would lie on top of each other.
  std::vector<std::pair<double, Group>> groups;
  for (const Group& group : group_by(cases, series_of))
    groups.emplace_back(highest_peak(group), group);
  std::ranges::stable_sort(groups, {}, [](const auto& ranked) { return ranked.first; });
  groups = evenly_picked(groups, kMaxSeries, "series from the lowest peak to the highest", chart);
  std::ranges::sort(groups, {}, [](const auto& ranked) { return ranked.second.cases[0]; });
  for (const auto& [peak, group] : groups) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{group.label, Cases(places.size())});
    for (const CaseResult* result : group.cases) series.cases[place_of[result]] = result;
  }
}

void fill_bars(Chart& chart, std::vector<Group> places, const Labeller& series_of) {
  if (places.size() > kMaxBarGroups) {
    chart.notes.push_back(fmt::format("Shows the {} of {} groups that have the highest peaks.",
                                      kMaxBarGroups, places.size()));
    keep_highest(places, kMaxBarGroups, highest_peak);
  }
  fill(chart, places, series_of);
}

Chart chart_along(const Sweep& sweep, std::size_t axis) {
  const Labeller own = setting_on({axis});
  const std::vector<std::size_t> other_axes = sweep.varied_axes_but(axis);
  const Labeller others = setting_on(other_axes);
  if (axis == sweep.allocator_axis()) {
    Chart chart{sweep.name + ": allocators side by side"};
    fill_bars(chart, group_by(sweep.cases, others), own);
    return chart;
  }

  const std::string parameter = sweep.parameter(axis);
  Chart chart{fmt::format("{}: peak against {}", sweep.name, parameter), parameter};
  const std::vector<Group> values = sweep.values_along(axis);
  if (are_numbers(values)) {
    chart.kind = ChartKind::lines;
    fill(chart, evenly_picked(values, kMaxLinePoints, "values", chart), others);
  } else if (other_axes.empty() || values.size() > kMaxSeries) {
    fill_bars(chart, group_by(sweep.cases, own), others);
  } else {
    fill_bars(chart, group_by(sweep.cases, others), own);
  }
  return chart;
}

/// Of the two parameters that have most values.
Chart heat_map(const Sweep& sweep, std::vector<std::size_t> axes) {
  std::ranges::stable_sort(axes, std::greater(),
                           [&](std::size_t axis) { return sweep.values_along(axis).size(); });
  const std::string across = sweep.parameter(axes[0]);
  const std::string down = sweep.parameter(axes[1]);
  Chart chart{fmt::format("{}: peak by {} and {}", sweep.name, across, down), across,
              ChartKind::heat_map, down};
  std::map<std::string, std::size_t> columns;
  for (const Group& value :
       evenly_picked(sweep.values_along(axes[0]), kMaxHeatSide, "columns", chart)) {
    columns[value.label] = chart.places.size();
    chart.places.push_back(value.label);
  }
  for (const Group& value :
       evenly_picked(sweep.values_along(axes[1]), kMaxHeatSide, "rows", chart)) {
    ChartSeries row{value.label, Cases(columns.size())};
    for (const CaseResult* result : value.cases) {
      const auto column = columns.find(result->params[axes[0]].value);
      if (column == columns.end()) continue;
      const CaseResult*& cell = row.cases[column->second];
      if (cell == nullptr || rank_by_interest(result) > rank_by_interest(cell)) cell = result;
    }
    chart.series.push_back(std::move(row));
  }
  if (sweep.varied_axes.size() > 2) {
    chart.notes.emplace_back(
        "Other settings vary too. Each cell is its worst case: one that failed, or else the one "
        "with the highest peak.");
  }
  return chart;
}

/// Cases that have no parameter to be drawn against share one chart.
Chart overview(const Cases& cases) {
  Chart chart{"Peak by case"};
  const auto label_of = [](const CaseResult& one) {
    return case_label(one.name, one.params, "glibc");
  };
  fill_bars(chart, group_by(cases, label_of),
            [](const CaseResult& one) { return one.allocator.name; });
  return chart;
}

}  // namespace

std::vector<Chart> sweep_charts(const Results& results) {
  std::vector<Chart> charts;
  Cases unswept;
  for (const Sweep& sweep : sweeps_of(pointers_to(results.cases))) {
    const std::vector<std::size_t> parameters = sweep.varied_axes_but(sweep.allocator_axis());
    if (parameters.empty()) {
      unswept.insert(unswept.end(), sweep.cases.begin(), sweep.cases.end());
    } else {
      for (const std::size_t axis : sweep.varied_axes) charts.push_back(chart_along(sweep, axis));
    }
    if (parameters.size() > 1) charts.push_back(heat_map(sweep, parameters));
    if (const std::optional<Chart> chart = trade_off_chart(sweep)) charts.push_back(*chart);
  }
  if (unswept.size() > 1) charts.push_back(overview(unswept));
  return charts;
}

double rank_by_interest(const CaseResult* result) {
  const Status status = result->outcome.status;
  const bool has_failed = status != Status::ok && status != Status::skipped;
  return has_failed ? std::numeric_limits<double>::max() : rank_by_peak(result);
}

}  // namespace peakmark

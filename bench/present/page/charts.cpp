#include "present/page/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/page/family.hpp"
#include "present/page/trade_offs.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxSeries = 8;  // As many as a reader can tell apart.
constexpr std::size_t kMaxBarGroups = 16;
constexpr std::size_t kMaxLinePoints = 64;
constexpr std::size_t kMaxHeatSide = 32;

std::vector<double> ranks_of(const std::vector<Group>& groups) {
  std::vector<double> ranks(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const CaseResult* result : groups[i].cases) {
      ranks[i] = std::max(ranks[i], rank_by_peak(*result));
    }
  }
  return ranks;
}

std::vector<Group> picked(const std::vector<Group>& groups,
                          const std::vector<std::size_t>& indices) {
  std::vector<Group> kept;
  kept.reserve(indices.size());
  for (const std::size_t index : indices) kept.push_back(groups[index]);
  return kept;
}

/// From the lowest peak to the highest, since the highest few would lie on top of each other.
std::vector<Group> spread_of(const std::vector<Group>& series, Chart& chart) {
  const std::vector<double> ranks = ranks_of(series);
  std::vector<std::size_t> indices(series.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, {}, [&](std::size_t index) { return ranks[index]; });
  indices = evenly_picked(indices, kMaxSeries, "series from the lowest peak to the highest", chart);
  std::ranges::sort(indices);
  return picked(series, indices);
}

void add_series(Chart& chart, const std::vector<Group>& places, const Labeller& series_of) {
  Cases cases;
  std::map<const CaseResult*, std::size_t> place_of;
  for (std::size_t i = 0; i < places.size(); ++i) {
    cases.insert(cases.end(), places[i].cases.begin(), places[i].cases.end());
    for (const CaseResult* result : places[i].cases) place_of[result] = i;
  }
  std::ranges::sort(cases);  // Back to the order of the file.
  for (const Group& group : spread_of(group_by(cases, series_of), chart)) {
    ChartSeries series{group.label, Cases(places.size())};
    for (const CaseResult* result : group.cases) series.cases[place_of[result]] = result;
    chart.series.push_back(std::move(series));
  }
}

void fill_bars(Chart& chart, std::vector<Group> places, const Labeller& series_of) {
  if (places.size() > kMaxBarGroups) {
    chart.folded.push_back(fmt::format("Shows the {} of {} groups that have the highest peaks.",
                                       kMaxBarGroups, places.size()));
    places = picked(places, highest_ranks(ranks_of(places), kMaxBarGroups));
  }
  for (const Group& place : places) chart.places.push_back({place.label});
  add_series(chart, places, series_of);
}

void fill_lines(Chart& chart, const std::vector<Group>& values, const Labeller& series_of) {
  const std::vector<Group> places = evenly_picked(values, kMaxLinePoints, "values", chart);
  for (const Group& place : places) chart.places.push_back({place.label, number_in(place.label)});
  add_series(chart, places, series_of);
}

Chart chart_along(const Family& family, std::size_t axis) {
  const Labeller own = setting_on({axis});
  const std::vector<std::size_t> other_axes = family.varied_axes_but({axis});
  const Labeller others = setting_on(other_axes);
  if (axis == family.allocator_axis()) {
    Chart chart{family.name() + ": allocators side by side"};
    fill_bars(chart, group_by(family.cases(), others), own);
    return chart;
  }

  const std::string& parameter = family.parameter(axis);
  Chart chart{fmt::format("{}: peak against {}", family.name(), parameter), parameter};
  const std::vector<Group> values = family.values_along(axis);
  if (are_numbers(values)) {
    fill_lines(chart, values, others);
  } else if (other_axes.empty() || values.size() > kMaxSeries) {
    fill_bars(chart, group_by(family.cases(), own), others);
  } else {
    fill_bars(chart, group_by(family.cases(), others), own);
  }
  return chart;
}

/// Of the two parameters that have most values.
Chart heat_map(const Family& family, std::vector<std::size_t> axes) {
  std::ranges::stable_sort(axes, std::greater(),
                           [&](std::size_t axis) { return family.values_along(axis).size(); });
  const std::string& across = family.parameter(axes[0]);
  const std::string& down = family.parameter(axes[1]);
  Chart chart{.title = fmt::format("{}: peak by {} and {}", family.name(), across, down),
              .axis = across,
              .kind = ChartKind::heat_map,
              .series_axis = down};
  std::map<std::string, std::size_t> columns;
  for (const Group& value :
       evenly_picked(family.values_along(axes[0]), kMaxHeatSide, "columns", chart)) {
    columns[value.label] = chart.places.size();
    chart.places.push_back({value.label});
  }
  for (const Group& value :
       evenly_picked(family.values_along(axes[1]), kMaxHeatSide, "rows", chart)) {
    ChartSeries row{value.label, Cases(columns.size())};
    for (const CaseResult* result : value.cases) {
      const auto column = columns.find(result->params[axes[0]].value);
      if (column == columns.end()) continue;
      const CaseResult*& cell = row.cases[column->second];
      if (cell == nullptr || rank_by_interest(*result) > rank_by_interest(*cell)) cell = result;
    }
    chart.series.push_back(std::move(row));
  }
  if (family.varied_axes().size() > 2) {
    chart.folded.emplace_back(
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

Charts plan_charts(const Results& results, std::size_t max_charts) {
  Charts planned;
  const auto add = [&](const std::function<Chart()>& make) {
    if (planned.charts.size() < max_charts) return planned.charts.push_back(make());
    ++planned.folded_count;
  };
  Cases unswept;
  for (const Family& family : families_of(results)) {
    const std::vector<std::size_t> parameters = family.varied_axes_but({family.allocator_axis()});
    if (parameters.empty()) {
      unswept.insert(unswept.end(), family.cases().begin(), family.cases().end());
    } else {
      for (const std::size_t axis : family.varied_axes())
        add([&] { return chart_along(family, axis); });
    }
    if (parameters.size() > 1) add([&] { return heat_map(family, parameters); });
    if (const std::optional<Chart> chart = trade_off_chart(family)) add([&] { return *chart; });
  }
  if (unswept.size() > 1) add([&] { return overview(unswept); });
  return planned;
}

double rank_by_peak(const CaseResult& result) {
  std::optional<double> host = median(values_of(result, metric::kPeakHeap));
  if (!host) host = median(values_of(result, metric::kPeakRss));
  return std::max(host, median(values_of(result, metric::kPeakDevice))).value_or(0);
}

double rank_by_interest(const CaseResult& result) {
  const Status status = result.outcome.status;
  const bool has_failed = status != Status::ok && status != Status::skipped;
  return has_failed ? std::numeric_limits<double>::max() : rank_by_peak(result);
}

std::vector<std::size_t> highest_ranks(const std::vector<double>& ranks, std::size_t count) {
  std::vector<std::size_t> indices(ranks.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::stable_sort(indices.begin(), indices.end(),
                   [&](std::size_t a, std::size_t b) { return ranks[a] > ranks[b]; });
  indices.resize(std::min(count, indices.size()));
  std::ranges::sort(indices);
  return indices;
}

}  // namespace peakmark

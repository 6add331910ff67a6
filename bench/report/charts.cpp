#include "report/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <peakmark/size.hpp>

#include "model/names.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxSeries = 8;  // As many as a reader can tell apart.
constexpr std::size_t kMaxBarGroups = 16;
constexpr std::size_t kMaxLinePoints = 64;

using Cases = std::vector<const CaseResult*>;
using Labeller = std::function<std::string(const CaseResult&)>;

struct Group {
  std::string label;
  Cases cases;
};

/// In the order of first appearance.
std::vector<Group> group_by(const Cases& cases, const Labeller& label_of) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const CaseResult* result : cases) {
    const auto [entry, is_new] = positions.try_emplace(label_of(*result), groups.size());
    if (is_new) groups.push_back({entry->first});
    groups[entry->second].cases.push_back(result);
  }
  return groups;
}

/// A word such as `off` is no number here: a limit that is off is not the smallest limit.
std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  // An axis overflows long before a double does.
  if (error != std::errc() || !std::isfinite(static_cast<float>(number))) return std::nullopt;
  if (end == text.data() + text.size()) return number;
  const std::optional<std::uint64_t> bytes = try_parse_size(text);
  return bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

void keep_highest(std::vector<Group>& groups, std::size_t count, const char* noun, Chart& chart) {
  if (groups.size() <= count) return;
  chart.folded.push_back(fmt::format("Shows the {} of {} {} that have the highest peaks.", count,
                                     groups.size(), noun));
  std::vector<double> ranks(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const CaseResult* result : groups[i].cases) {
      ranks[i] = std::max(ranks[i], rank_by_peak(*result));
    }
  }
  std::vector<Group> kept;
  for (const std::size_t index : highest_ranks(ranks, count)) kept.push_back(groups[index]);
  groups = std::move(kept);
}

void add_series(Chart& chart, const std::vector<Group>& places, const Labeller& series_of) {
  Cases cases;
  std::map<const CaseResult*, std::size_t> place_of;
  for (std::size_t i = 0; i < places.size(); ++i) {
    cases.insert(cases.end(), places[i].cases.begin(), places[i].cases.end());
    for (const CaseResult* result : places[i].cases) place_of[result] = i;
  }
  std::ranges::sort(cases);  // Back to the order of the file.
  std::vector<Group> groups = group_by(cases, series_of);
  keep_highest(groups, kMaxSeries, "series", chart);
  for (const Group& group : groups) {
    ChartSeries series{group.label, Cases(places.size())};
    for (const CaseResult* result : group.cases) series.cases[place_of[result]] = result;
    chart.series.push_back(std::move(series));
  }
}

void fill_bars(Chart& chart, std::vector<Group> places, const Labeller& series_of) {
  keep_highest(places, kMaxBarGroups, "groups", chart);
  for (const Group& place : places) chart.places.push_back({place.label});
  add_series(chart, places, series_of);
}

void fill_lines(Chart& chart, std::vector<Group> all, const Labeller& series_of) {
  std::ranges::sort(all, {}, [](const Group& place) { return number_in(place.label); });
  const std::size_t count = std::min(all.size(), kMaxLinePoints);
  if (count < all.size()) {
    chart.folded.push_back(fmt::format("Shows {} of {} values, evenly picked.", count, all.size()));
  }
  std::vector<Group> places;
  for (std::size_t i = 0; i < count; ++i) {
    places.push_back(all[i * (all.size() - 1) / (count - 1)]);
    chart.places.push_back({places.back().label, number_in(places.back().label)});
  }
  add_series(chart, places, series_of);
}

/// Cases of one name with the same parameter names. Its axes are those, and then the allocator.
class Family {
 public:
  explicit Family(Cases cases) : cases_(std::move(cases)), name_(cases_.front()->name) {
    for (std::size_t axis = 0; axis <= allocator_axis(); ++axis) {
      if (group_by(cases_, setting_on({axis})).size() > 1) {
        varied_.push_back(axis);
      } else if (axis != allocator_axis() || cases_.front()->allocator.name != "glibc") {
        name_ += " " + setting_on({axis})(*cases_.front());
      }
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& varied_axes() const { return varied_; }

  [[nodiscard]] Chart chart_along(std::size_t axis) const {
    std::vector<std::size_t> others = varied_;
    std::erase(others, axis);
    if (axis == allocator_axis()) {
      Chart chart{name_ + ": allocators side by side"};
      fill_bars(chart, group_by(cases_, setting_on(others)), setting_on({axis}));
      return chart;
    }

    const std::string& parameter = cases_.front()->params[axis].name;
    Chart chart{fmt::format("{}: peak against {}", name_, parameter), parameter};
    const std::vector<Group> values =
        group_by(cases_, [axis](const CaseResult& result) { return result.params[axis].value; });
    const auto is_number = [](const Group& value) { return number_in(value.label).has_value(); };
    if (std::ranges::all_of(values, is_number)) {
      fill_lines(chart, values, setting_on(others));
    } else if (others.empty() || values.size() > kMaxSeries) {
      fill_bars(chart, group_by(cases_, setting_on({axis})), setting_on(others));
    } else {
      fill_bars(chart, group_by(cases_, setting_on(others)), setting_on({axis}));
    }
    return chart;
  }

 private:
  [[nodiscard]] std::size_t allocator_axis() const { return cases_.front()->params.size(); }

  /// "size=64MiB jemalloc".
  static Labeller setting_on(std::vector<std::size_t> axes) {
    return [axes = std::move(axes)](const CaseResult& result) {
      std::string label;
      for (const std::size_t axis : axes) {
        if (!label.empty()) label += ' ';
        label += axis < result.params.size()
                     ? result.params[axis].name + "=" + result.params[axis].value
                     : result.allocator.name;
      }
      return label;
    };
  }

  Cases cases_;
  std::string name_;  ///< With the settings that all the cases share.
  std::vector<std::size_t> varied_;
};

std::string family_key(const CaseResult& result) {
  std::string key = fmt::format("{} {}", result.params.size(), result.name);
  for (const Parameter& parameter : result.params) key += '\0' + parameter.name;
  return key;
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
  Cases cases;
  for (const CaseResult& result : results.cases) cases.push_back(&result);

  Charts planned;
  const auto add = [&](const std::function<Chart()>& make) {
    if (planned.charts.size() < max_charts) return planned.charts.push_back(make());
    ++planned.folded_count;
  };
  Cases unswept;
  for (const Group& group : group_by(cases, family_key)) {
    const Family family(group.cases);
    const std::vector<std::size_t>& axes = family.varied_axes();
    if (axes.empty() || axes.front() == group.cases.front()->params.size()) {
      unswept.insert(unswept.end(), group.cases.begin(), group.cases.end());
      continue;
    }
    for (const std::size_t axis : axes) add([&] { return family.chart_along(axis); });
  }
  if (unswept.size() > 1) add([&] { return overview(unswept); });
  return planned;
}

double rank_by_peak(const CaseResult& result) {
  if (const auto heap = median(values_of(result, metric::kPeakHeap))) return *heap;
  return median(values_of(result, metric::kPeakRss)).value_or(0);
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

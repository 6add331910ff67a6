#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/summary.hpp"
#include "present/page/charts.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxOthers = 400;
/// A slower case must save more than this share of the memory to be worth the wait.
constexpr double kLeastSaving = 0.01;
constexpr double kWorkSlowdown = 1.5;

struct Point {
  const CaseResult* result;
  double seconds;
  double bytes;
};

std::vector<Point> points_of(const Cases& cases, const char* memory) {
  std::vector<Point> points;
  for (const CaseResult* result : cases) {
    const auto seconds = median(drawn_values(result, metric::kWall));
    const auto bytes = median(drawn_values(result, memory));
    if (seconds && bytes) points.push_back({result, *seconds, *bytes});
  }
  return points;
}

double median_of(const std::vector<Point>& points, double Point::*figure) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const Point& point : points) values.push_back(point.*figure);
  return median(values).value_or(0);
}

/// A device has the least to spare. The heap is the same under every allocator, so only the RSS can
/// tell those apart.
const char* memory_to_trade(const Sweep& sweep) {
  const std::vector<Point> on_device = points_of(sweep.cases, metric::kPeakDevice);
  if (!on_device.empty() && std::ranges::min(on_device, {}, &Point::bytes).bytes > 0)
    return metric::kPeakDevice;
  const bool has_allocators = std::ranges::count(sweep.varied_axes, sweep.allocator_axis()) > 0;
  return has_allocators || points_of(sweep.cases, metric::kPeakHeap).size() < 2 ? metric::kPeakRss
                                                                                : metric::kPeakHeap;
}

/// A parameter that costs time and saves no memory is taken for the amount of work, where less
/// would always win. Gives the cases at the largest value of the one that costs most.
std::optional<std::pair<std::size_t, Cases>> at_most_work(const Sweep& sweep, const char* memory) {
  std::optional<std::pair<std::size_t, Cases>> chosen;
  double most = kWorkSlowdown;
  for (const std::size_t axis : sweep.varied_axes_but(sweep.allocator_axis())) {
    const std::vector<Group> values = sweep.values_along(axis);
    if (!are_numbers(values)) continue;
    const std::vector<Point> small = points_of(values.front().cases, memory);
    const std::vector<Point> large = points_of(values.back().cases, memory);
    if (small.empty() || large.size() < 2) continue;
    const double slowdown = median_of(large, &Point::seconds) / median_of(small, &Point::seconds);
    const bool saves_memory =
        median_of(large, &Point::bytes) < 0.9 * median_of(small, &Point::bytes);
    if (saves_memory || !(slowdown >= most)) continue;
    most = slowdown;
    chosen = {axis, values.back().cases};
  }
  return chosen;
}

}  // namespace

std::optional<Chart> trade_off_chart(const Sweep& sweep) {
  const char* const memory = memory_to_trade(sweep);
  Sweep alike = sweep;
  std::vector<std::string> held;
  while (auto work = at_most_work(alike, memory)) {
    held.push_back(alike.parameter(work->first));
    alike = Sweep(std::move(work->second));
  }
  std::vector<Point> points = points_of(alike.cases, memory);
  if (points.size() < 2) return std::nullopt;

  std::ranges::stable_sort(points, {},
                           [](const Point& p) { return std::pair(p.seconds, p.bytes); });
  std::vector<Point> best;
  std::vector<Point> others;
  for (const Point& point : points) {
    const bool is_best = best.empty() || point.bytes < best.back().bytes * (1 - kLeastSaving);
    (is_best ? best : others).push_back(point);
  }
  std::ranges::reverse(best);

  Chart chart{.title = alike.name + ": memory against time",
              .kind = ChartKind::trade_off,
              .metrics = {memory, metric::kWall}};
  if (!held.empty()) {
    chart.notes.push_back(
        fmt::format("Only the largest {} is drawn, since less work would always win.",
                    fmt::join(held, " and ")));
  }
  others = evenly_picked(others, kMaxOthers, "other cases", chart);
  chart.series = {{"best trade-offs"}, {"other cases"}};
  for (const Point& point : others) chart.series[1].cases.push_back(point.result);
  chart.best.columns = {{"best trade-offs"}, {"memory", Align::right}, {"time", Align::right}};
  for (const auto& [result, seconds, bytes] : best) {
    chart.series[0].cases.push_back(result);
    chart.best.rows.push_back({Cell{setting_on(alike.varied_axes)(*result)},
                               repeats_cell(memory, values_of(*result, memory)),
                               repeats_cell(metric::kWall, values_of(*result, metric::kWall))});
  }
  return chart;
}

}  // namespace peakmark

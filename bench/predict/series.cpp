#include "predict/series.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/names.hpp"
#include "suite/complaints.hpp"

namespace peakmark::forecast {
namespace {

constexpr std::size_t kLeastSizes = 3;

void put_in_order(Series& series) {
  std::ranges::stable_sort(series.runs, {}, [](const Series::Run& run) {
    return std::pair(run.at[0] * run.at[1] * run.at[2], run.at);
  });
  // 1024 and 1KiB are one size.
  const auto is_same = [](const Series::Run& a, const Series::Run& b) { return a.at == b.at; };
  series.runs.erase(std::unique(series.runs.begin(), series.runs.end(), is_same),
                    series.runs.end());
  for (std::size_t i = 0; i < kMaxDimensions; ++i) series.top[i] = sizes_of(series, i).back();
}

void check_sizes(const Series& series, const Targets& targets) {
  for (std::size_t i = 0; i < targets.names.size(); ++i) {
    const std::vector<double> sizes = sizes_of(series, i);
    const auto is_measured = [&](const Target& target) { return target.point[i] == sizes[0]; };
    const bool is_fixed = sizes.size() == 1 && std::ranges::all_of(targets.all, is_measured) &&
                          series.runs.size() > 1;
    if (is_fixed || (sizes.size() >= kLeastSizes && sizes.back() >= 2 * sizes[0])) continue;
    throw InputError(fmt::format(
        "Too few sizes of {0} to find a law: {1} has {2}, from {3} to {4}. Give at least three, "
        "the largest twice the smallest or more; five that double are best. Or leave out -p {0}, "
        "and peakmark picks them.",
        targets.names[i], case_label(series.name, series.setting, series.allocator), sizes.size(),
        number_text(sizes[0]), number_text(sizes.back())));
  }
}

[[noreturn]] void reject_names(const std::vector<CaseResult>& cases, const ParameterNames& names) {
  std::set<std::string> known;
  for (const CaseResult& result : cases) {
    for (const Parameter& param : result.params) known.insert(param.name);
  }
  if (known.empty()) {
    reject("--at", "The runs have no parameters. Measure several sizes, as in -p n=1e3,1e4,1e5.");
  }
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    reject("--at", unknown_name("parameter", name, {known.begin(), known.end()}));
  }
  reject("--at", fmt::format("No case has all of {}.", fmt::join(names, ", ")));
}

}  // namespace

std::vector<Series> split_into_series(const std::vector<CaseResult>& cases,
                                      const Targets& targets) {
  std::vector<Series> all;
  std::map<CaseIdentity, std::size_t> places;
  for (const CaseResult& result : cases) {
    const std::optional<Point> point = point_of(result.params, targets.names);
    if (!point) continue;
    const Parameters setting = setting_of(result.params, targets.names);
    const auto [place, is_new] =
        places.try_emplace(case_identity(result.name, setting, result.allocator.name), all.size());
    if (is_new) all.push_back({result.name, result.allocator.name, setting, targets.names});
    all[place->second].runs.push_back({*point, &result});
  }
  if (all.empty()) reject_names(cases, targets.names);
  for (Series& series : all) {
    put_in_order(series);
    check_sizes(series, targets);
  }
  return all;
}

std::vector<double> sizes_of(const Series& series, std::size_t dimension) {
  std::set<double> sizes;
  for (const Series::Run& run : series.runs) sizes.insert(run.at[dimension]);
  return {sizes.begin(), sizes.end()};
}

std::size_t Question::furthest_axis() const {
  const auto reach = [&](std::size_t i) {
    return sizes_of(series, i).size() == 1 ? 0 : target[i] / series.top[i];
  };
  return std::ranges::max(std::array<std::size_t, 3>{0, 1, 2}, {}, reach);
}

Point Question::at(double size) const {
  const Point& top = series.top;
  Point point = target;
  point[axis] = size;
  if (size >= target[axis] || target[axis] <= top[axis]) return point;
  const double way = std::max(0.0, std::log(size / top[axis]) / std::log(target[axis] / top[axis]));
  for (std::size_t i = 0; i < kMaxDimensions; ++i) {
    if (i != axis && target[i] > top[i]) point[i] = top[i] * std::pow(target[i] / top[i], way);
  }
  return point;
}

}  // namespace peakmark::forecast

#include "predict/runs/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

/// Multiples of half the largest size. They are spaced unevenly, so that smooth growth cannot pass
/// for steps. The 1 stands for one unit more: sizes and steps both favour powers of two.
constexpr std::array kBetween = {1.0, 1.2, 1.45, 1.7};

struct SizeUnit {
  std::string suffix;
  double size = 1;
  bool is_whole = true;
};

/// That of the smallest run. A program that reads "64MiB" may not read a plain number alike.
SizeUnit size_unit_of(const Series& series, const std::string& name, std::size_t dimension) {
  const Series::Run smallest =
      std::ranges::min(series.runs, {}, [&](const Series::Run& run) { return run.at[dimension]; });
  const std::string& value =
      std::ranges::find(smallest.result->params, name, &Parameter::name)->value;
  SizeUnit unit{value.substr(value.find_last_of("0123456789.") + 1)};
  unit.size = size_in(fmt::format("1{}", unit.suffix)).value_or(1);
  unit.is_whole = std::ranges::all_of(series.runs, [&](const Series::Run& run) {
    return std::fmod(run.at[dimension], unit.size) == 0;
  });
  return unit;
}

}  // namespace

std::vector<Parameters> points_between(const Series& series) {
  const ParameterNames& names = series.parameters;
  const Series::Run& largest = series.runs.back();
  std::vector<Parameters> points;
  for (std::size_t dimension = 0; dimension < names.size(); ++dimension) {
    std::vector<double> sizes = sizes_of(series, dimension);
    const double top = largest.at[dimension];
    const double smallest = sizes.front();
    const auto is_high = [&](double size) { return size > top / 2; };
    if (std::ranges::count_if(sizes, is_high) > std::ssize(kBetween)) continue;
    const SizeUnit unit = size_unit_of(series, names[dimension], dimension);
    for (const double multiple : kBetween) {
      const double units = top / 2 * multiple / unit.size;
      const std::string number =
          unit.is_whole ? fmt::format("{:.0f}", std::floor(units) + (multiple == 1 ? 1 : 0))
                        : fmt::format("{:.4g}", units * 1.002);
      const double size = size_in(number + unit.suffix).value_or(0);
      if (size <= smallest || size >= top || std::ranges::count(sizes, size) != 0) continue;
      sizes.push_back(size);
      Parameters& params = points.emplace_back(largest.result->params);
      std::ranges::find(params, names[dimension], &Parameter::name)->value = number + unit.suffix;
    }
  }
  return points;
}

double size_below(double target, int octaves) {
  const double power = std::exp2(std::floor(std::log2(target)));
  return std::max(std::ldexp(power, -octaves), std::clamp(power / 2, 4.0, 16.0));
}

std::string spell_size(double size, bool is_in_bytes) {
  if (!is_in_bytes) return fmt::format("{:.0f}", size);
  for (const auto& [unit, suffix] : {std::pair{0x1p30, "GiB"}, {0x1p20, "MiB"}, {0x1p10, "KiB"}}) {
    if (std::fmod(size, unit) == 0) return fmt::format("{:.0f}{}", size / unit, suffix);
  }
  return fmt::format("{:.0f}B", size);
}

Parameters point_beyond(const Series& series, std::size_t dimension, double size) {
  const std::string& name = series.parameters[dimension];
  const SizeUnit unit = size_unit_of(series, name, dimension);
  Parameters params = series.runs.back().result->params;
  std::ranges::find(params, name, &Parameter::name)->value =
      fmt::format("{:.0f}{}", std::ceil(size / unit.size), unit.suffix);
  return params;
}

}  // namespace peakmark::forecast

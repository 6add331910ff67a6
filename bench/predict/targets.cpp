#include "predict/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <peakmark/size.hpp>

#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark::forecast {
namespace {

constexpr std::size_t kMostTargets = 100;

Axis parse_target_axis(const std::string& flag) {
  const std::string place = fmt::format("--at {}", flag);
  if (flag.find('=') == std::string::npos) {
    reject(place, "Write NAME=VALUE, as in n=1e9 or size=70GB.");
  }
  Axis axis = parse_axis(flag);
  axis.place = place;
  for (const std::string& value : axis.values) {
    const bool is_thousands = value.size() == 3 && value[0] == '0' && value[1] != '.';
    if (size_in(value) && !is_thousands) continue;
    reject(place, fmt::format("'{}' is not a number above 0 and up to 9e18. Write it as in 4096, "
                              "1_000_000, 1e9 or 70GB; a comma separates targets.",
                              value));
  }
  check_axis(axis);
  check_for_decimal_comma(axis, false);
  return axis;
}

}  // namespace

std::optional<double> size_in(std::string_view text) {
  std::optional<double> number = try_parse_number(text);
  if (!number) number = try_parse_size(text);
  return number > 0 && number <= static_cast<double>(kMaxSizeBytes) ? number : std::nullopt;
}

Targets parse_targets(const std::vector<std::string>& flags) {
  if (flags.size() > kMaxDimensions) {
    reject("--at", "Predict over at most three parameters, and fix the others with -p.");
  }
  Targets targets{.all = {Target{.point = {1, 1, 1}}}};
  for (const std::string& flag : flags) {
    const Axis axis = parse_target_axis(flag);
    if (std::ranges::count(targets.names, axis.name) != 0) {
      reject(axis.place, "The parameter is given twice. Give all its targets as NAME=V1,V2.");
    }
    std::vector<Target> longer;
    for (const Target& target : targets.all) {
      for (const std::string& value : axis.values) {
        Target& added = longer.emplace_back(target);
        added.at.push_back({axis.name, value});
        added.point[targets.names.size()] = *size_in(value);
      }
    }
    if (longer.size() > kMostTargets) reject(axis.place, "Ask for at most 100 targets at once.");
    targets.all = std::move(longer);
    targets.names.push_back(axis.name);
  }
  return targets;
}

std::optional<Point> point_of(const Parameters& params, const ParameterNames& names) {
  Point point = {1, 1, 1};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto param = std::ranges::find(params, names[i], &Parameter::name);
    if (param == params.end()) return std::nullopt;
    const std::optional<double> size = size_in(param->value);
    if (!size) {
      throw InputError(
          fmt::format("Cannot predict over {0} from {0}={1}, which is not a number above 0. Leave "
                      "that value out, or leave {0} out of --at.",
                      names[i], param->value));
    }
    point[i] = *size;
  }
  return point;
}

Parameters setting_of(const Parameters& params, const ParameterNames& names) {
  Parameters setting = params;
  std::erase_if(setting,
                [&](const Parameter& param) { return std::ranges::count(names, param.name) != 0; });
  return setting;
}

}  // namespace peakmark::forecast

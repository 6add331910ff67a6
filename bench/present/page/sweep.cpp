#include "present/page/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <peakmark/size.hpp>

namespace peakmark {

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

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  // An axis overflows long before a double does.
  if (error != std::errc() || !std::isfinite(static_cast<float>(number))) return std::nullopt;
  if (end == text.data() + text.size()) return number;
  const std::optional<std::uint64_t> bytes = try_parse_size(text);
  return bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

bool are_numbers(const std::vector<Group>& values) {
  return std::ranges::all_of(values,
                             [](const Group& value) { return number_in(value.label).has_value(); });
}

Labeller setting_on(std::vector<std::size_t> axes) {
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

Sweep::Sweep(Cases members) : cases(std::move(members)), name(cases[0]->name) {
  for (std::size_t axis = 0; axis <= allocator_axis(); ++axis) {
    if (group_by(cases, setting_on({axis})).size() > 1) {
      varied_axes.push_back(axis);
    } else if (axis != allocator_axis() || cases[0]->allocator.name != "glibc") {
      name += " " + setting_on({axis})(*cases[0]);
    }
  }
}

std::vector<std::size_t> Sweep::varied_axes_but(std::size_t axis) const {
  std::vector<std::size_t> others = varied_axes;
  std::erase(others, axis);
  return others;
}

std::vector<Group> Sweep::values_along(std::size_t axis) const {
  std::vector<Group> values =
      group_by(cases, [axis](const CaseResult& result) { return result.params[axis].value; });
  if (are_numbers(values)) {
    std::ranges::sort(values, {}, [](const Group& value) { return number_in(value.label); });
  }
  return values;
}

std::vector<Sweep> sweeps_of(const Cases& cases) {
  const auto sweep_key = [](const CaseResult& result) {
    std::string key = fmt::format("{} {}", result.params.size(), result.name);
    for (const Parameter& parameter : result.params) key += '\0' + parameter.name;
    return key;
  };
  std::vector<Sweep> sweeps;
  for (Group& group : group_by(cases, sweep_key)) sweeps.emplace_back(std::move(group.cases));
  return sweeps;
}

}  // namespace peakmark

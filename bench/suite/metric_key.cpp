#include "suite/metric_key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <peakmark/nearest_name.hpp>
#include <peakmark/size.hpp>

#include "profile/enum_names.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

std::string full_metric_name(std::string_view typed) {
  std::vector<std::string> spellings;
  std::vector<std::string_view> names;
  for (const Metric& metric : kMetrics) {
    if (metric.scope == Metric::process) continue;
    const std::string_view name = names.emplace_back(metric.name);
    std::string no_unit(name);
    if (const Unit unit = unit_of(name); unit != Unit::count) {
      no_unit.erase(name.rfind(name_of(unit)) - 1, name_of(unit).size() + 1);
    }
    const std::string bare = no_unit.substr(no_unit.starts_with("peak_") ? 5 : 0);
    if (typed == name || typed == no_unit || typed == bare) return std::string(name);
    spellings.insert(spellings.end(), {bare, no_unit, metric.name});
  }
  throw InputError(fmt::format("Unknown metric '{}'. Did you mean '{}'? Choose from: {}.", typed,
                               nearest_name(typed, spellings), fmt::join(names, ", ")));
}

}  // namespace

MetricKey parse_metric_key(std::string_view text) {
  const std::size_t at = text.find('@');
  MetricKey key{full_metric_name(trimmed(text.substr(0, at)))};
  if (at != std::string_view::npos) key.phase = trimmed(text.substr(at + 1));
  if (key.phase == "") throw InputError("Name a phase after the @.");
  if (metric_named(key.metric).scope == Metric::phase && !key.phase) {
    throw InputError(fmt::format("Only a phase has {0}. Write {0}@PHASE.", key.metric));
  }
  return key;
}

double parse_amount(std::string_view text, std::string_view metric_name) {
  if (unit_of(metric_name) == Unit::seconds) return parse_seconds(text);
  if (unit_of(metric_name) == Unit::bytes) {
    return at_place("", [&] { return static_cast<double>(parse_size(text)); });
  }
  std::string digits(text);
  std::erase(digits, '_');
  const std::optional<double> count = try_parse_number(digits);
  if (!count || *count < 0) throw InputError(fmt::format("'{}' is not a count.", text));
  return *count;
}

std::pair<std::string_view, std::string> split_off_case_words(std::string_view text) {
  constexpr std::string_view kFor = " for ";
  const std::size_t start = text.find(kFor);
  if (start == std::string_view::npos) return {trimmed(text), ""};
  return {trimmed(text.substr(0, start)), std::string(trimmed(text.substr(start + kFor.size())))};
}

std::string_view trimmed(std::string_view text) { return size_detail::trim(text); }

}  // namespace peakmark

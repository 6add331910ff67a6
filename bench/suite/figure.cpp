#include "suite/figure.hpp"

#include <fmt/format.h>

#include <array>
#include <peakmark/nearest_name.hpp>
#include <peakmark/size.hpp>

#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

constexpr std::array kMetricNames = {
    metric::kPeakHeap,    metric::kPeakMapped,   metric::kPeakRss,          metric::kPeakRssAnon,
    metric::kPeakRssFile, metric::kPeakTreeHeap, metric::kPeakTreePss,      metric::kHeapGrowth,
    metric::kAllocations, metric::kAllocated,    metric::kLeaked,           metric::kWall,
    metric::kCpu,         metric::kRead,         metric::kWritten,          metric::kPeakDevice,
    metric::kPeakPinned,  metric::kPeakManaged,  metric::kDeviceAllocations};

std::string full_metric_name(std::string_view typed) {
  std::vector<std::string> spellings;
  for (const std::string_view name : kMetricNames) {
    const bool has_unit = name.ends_with("_bytes") || name.ends_with("_seconds");
    const std::string_view no_unit = has_unit ? name.substr(0, name.rfind('_')) : name;
    const std::string_view bare = no_unit.substr(no_unit.starts_with("peak_") ? 5 : 0);
    if (typed == name || typed == no_unit || typed == bare) return std::string(name);
    for (const std::string_view spelling : {bare, no_unit, name}) spellings.emplace_back(spelling);
  }
  throw InputError(fmt::format("Unknown metric '{}'. Did you mean '{}'? Choose from: {}.", typed,
                               nearest_name(typed, spellings), fmt::join(kMetricNames, ", ")));
}

}  // namespace

FigureName parse_figure_name(std::string_view text) {
  const std::size_t at = text.find('@');
  FigureName figure{full_metric_name(trimmed(text.substr(0, at)))};
  if (at != std::string_view::npos) figure.phase = trimmed(text.substr(at + 1));
  if (figure.phase == "") throw InputError("Name a phase after the @.");
  if (figure.metric == metric::kHeapGrowth && !figure.phase) {
    throw InputError(fmt::format("Only a phase has {0}. Write {0}@PHASE.", figure.metric));
  }
  return figure;
}

std::string text_of(const FigureName& figure) {
  return figure.phase ? figure.metric + "@" + *figure.phase : figure.metric;
}

double parse_amount(std::string_view text, std::string_view metric_name) {
  if (metric_name.ends_with("_seconds")) return parse_seconds(text);
  if (metric_name.ends_with("_bytes")) {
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

#include "formats/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"

namespace peakmark {

std::vector<Figure> tracked_figures(const CaseResult& result) {
  if (result.outcome.status != Status::ok || result.samples.empty()) return {};
  std::vector<Figure> figures;
  const auto add = [&](const char* name, std::optional<std::string_view> phase) {
    const std::vector<double> values = values_of(result, name, phase);
    if (values.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(values);
    figures.push_back({name, std::string(phase.value_or("")), *median(values), lowest, highest});
  };
  for (const char* name : {metric::kPeakHeap, metric::kPeakMapped, metric::kPeakRss,
                           metric::kAllocations, metric::kRead, metric::kWall}) {
    add(name, std::nullopt);
  }
  for (const Phase& phase : result.samples[0].phases) add(metric::kPeakHeap, phase.name);
  return figures;
}

std::string_view unit_label(std::string_view metric_name) {
  if (metric_name.ends_with("_bytes")) return "bytes";
  return metric_name.ends_with("_seconds") ? "seconds" : "count";
}

std::string plain_number(double number) {
  return number == std::trunc(number) ? fmt::format("{:.0f}", number) : fmt::format("{}", number);
}

}  // namespace peakmark

#include "profile/metrics.hpp"

#include <algorithm>

namespace peakmark {

std::optional<double> value_of(const Metrics& metrics, std::string_view name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : found->second;
}

void combine(Metrics& total, const Metrics& part) {
  for (const auto& [name, value] : part) {
    const auto [known, is_new] = total.try_emplace(name, value);
    if (is_new) continue;
    const bool is_peak = name.starts_with("peak_") || name == metric::kHeapGrowth;
    if (!known->second || !value) {
      known->second.reset();
    } else {
      known->second = is_peak ? std::max(*known->second, *value) : *known->second + *value;
    }
  }
}

Unit unit_of(std::string_view name) {
  if (name.ends_with(kPerIteration)) name.remove_suffix(kPerIteration.size());
  if (name.ends_with("_bytes")) return Unit::bytes;
  return name.ends_with("_seconds") ? Unit::seconds : Unit::count;
}

bool may_have_fraction(std::string_view name) {
  return name.ends_with(kPerIteration) || unit_of(name) == Unit::seconds;
}

const Metric& metric_named(std::string_view name) {
  static constexpr auto kStandIns = std::to_array<Metric>({
      {"", "", Metric::probe, Metric::exact, floors::kCount},
      {"", "", Metric::probe, Metric::exact, floors::kCountedBytes},
      {"", "", Metric::kernel, Metric::machine, floors::kTime},
  });
  const auto* const found = std::ranges::find(kMetrics, name, &Metric::name);
  return found != kMetrics.end() ? *found : kStandIns.at(static_cast<std::size_t>(unit_of(name)));
}

bool depends_on_machine(std::string_view metric_name) {
  return metric_named(metric_name).noise == Metric::machine;
}

bool is_counted_exactly(std::string_view metric_name) {
  return metric_named(metric_name).noise == Metric::exact;
}

bool has_widened(std::string_view metric_name, std::optional<bool> has_bundled_heap,
                 std::optional<bool> other_has_bundled_heap) {
  using namespace metric;
  constexpr std::array kWidened = {kPeakHeap,  kHeapGrowth,  kPeakTreeHeap, kPeakMapped,
                                   kAllocated, kAllocations, kLeaked};
  return std::ranges::count(kWidened, metric_name) != 0 &&
         ((!has_bundled_heap && other_has_bundled_heap == true) ||
          (has_bundled_heap == true && !other_has_bundled_heap));
}

}  // namespace peakmark

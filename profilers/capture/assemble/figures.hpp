// How metrics of several images, processes or spans become one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "profile/metrics.hpp"

namespace peakmark {

inline std::optional<double> figure(std::optional<std::int64_t> value) {
  return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
}

inline std::optional<double> figure_if(bool is_known, std::int64_t value) {
  return figure(is_known ? std::optional(value) : std::nullopt);
}

/// A peak is the larger, and a count is the sum. Either is unknown if a part of it is.
inline void combine(Metrics& total, const Metrics& part) {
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

}  // namespace peakmark

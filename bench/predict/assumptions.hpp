#pragma once

#include <string>
#include <vector>

#include "predict/decision.hpp"

namespace peakmark::forecast {

/// "n = 12,288", or "size = 1.5 GiB" for a parameter that is in bytes.
[[nodiscard]] std::string size_text(const std::string& name, double size, bool is_in_bytes);

/// Whether the target or a run spells the parameter with a unit of bytes.
[[nodiscard]] bool is_in_bytes(const Series& series, const Parameter& target);

/// How far a prediction extrapolates and what it takes for granted, as sentences.
[[nodiscard]] std::vector<std::string> assumptions_of(const Series& series, const Target& target,
                                                      const Estimators& estimators,
                                                      std::string_view memory);

}  // namespace peakmark::forecast

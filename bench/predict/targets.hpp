#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/results.hpp"
#include "predict/laws/term.hpp"

namespace peakmark::forecast {

/// A point to predict.
struct Target {
  Parameters at;  ///< As typed.
  Point point{};
};

/// Every target names the same parameters, in the same order.
struct Targets {
  ParameterNames names;
  std::vector<Target> all;
};

/// A number or a size, if it is above 0.
[[nodiscard]] std::optional<double> size_in(std::string_view text);

/// As "70GB" has.
[[nodiscard]] inline bool has_byte_unit(const Parameter& size) {
  return size.value.ends_with('B') || size.value.ends_with('b');
}

/// Each flag is NAME=V1,V2, and the targets are all their combinations. Throws InputError.
[[nodiscard]] Targets parse_targets(const std::vector<std::string>& flags);

/// Empty if `params` lacks one of the names. Throws InputError for a value that is no size.
[[nodiscard]] std::optional<Point> point_of(const Parameters& params, const ParameterNames& names);

/// The parameters that are not among `names`.
[[nodiscard]] Parameters setting_of(const Parameters& params, const ParameterNames& names);

}  // namespace peakmark::forecast

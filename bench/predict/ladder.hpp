// Which sizes to run. Nothing here runs them.
#pragma once

#include <string>
#include <vector>

#include "predict/series.hpp"

namespace peakmark::forecast {

/// Points between the series' own, in the top octave of each parameter, where steps would show.
/// Each has all its parameters, spelled in the units of the series' runs.
[[nodiscard]] std::vector<Parameters> points_between(const Series& series,
                                                     const ParameterNames& names);

/// How many times a scout may halve its way down from a target.
inline constexpr int kLowestScoutLevel = 20;
inline constexpr int kHighestScoutLevel = 4;

/// A power of two that is about `level` octaves below `target`, but not trivially small.
[[nodiscard]] double scout_size(double target, int level);

/// Up to `count` sizes that double up to `top`, none below `least`.
[[nodiscard]] std::vector<double> ladder_to(double top, double least, int count);

/// A size as a parameter's value: in binary units if `is_in_bytes`.
[[nodiscard]] std::string spell_size(double size, bool is_in_bytes);

}  // namespace peakmark::forecast

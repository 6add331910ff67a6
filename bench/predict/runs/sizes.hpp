#pragma once

#include <string>
#include <vector>

#include "predict/series.hpp"

// Which sizes are worth a run, and how they are written.

namespace peakmark::forecast {

/// A power of two that is about so many octaves below `target`, but not trivially small.
[[nodiscard]] double size_below(double target, int octaves);

/// A whole size, in the largest unit that divides it.
[[nodiscard]] std::string spell_size(double size, bool is_in_bytes);

/// Points between the series' own, in the top octave of each parameter, where steps would show.
[[nodiscard]] std::vector<Parameters> points_between(const Series& series);

/// The series' largest run, with one parameter raised to `size` or just above.
[[nodiscard]] Parameters point_beyond(const Series& series, std::size_t dimension, double size);

}  // namespace peakmark::forecast

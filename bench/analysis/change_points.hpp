#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace peakmark {

/// A change of level counts only if it passes both.
struct ChangeFloors {
  double relative = 0;
  double absolute = 0;
};

/// A lasting change of level. All positions are indices into the series.
struct ChangePoint {
  std::size_t index = 0;  ///< The likeliest first value of the new level.
  /// The change lies between these two. They are neighbours unless noise or a drift blurs it.
  std::size_t last_before = 0;
  std::size_t first_after = 0;
  double before = 0;  ///< The median of the old level.
  double after = 0;
  bool is_gradual = false;
  bool is_confirmed = true;  ///< False while only the newest value shows it.
};

/// In order, and in time that is linear in the number of values, which must be finite.
/// A single value that leaves its level and returns is no change.
[[nodiscard]] std::vector<ChangePoint> find_change_points(std::span<const double> values,
                                                          const ChangeFloors& floors);

}  // namespace peakmark

#pragma once

#include <vector>

namespace peakmark {

/// The one-sided Mann-Whitney test: the chance that `higher` would outrank `lower` by this much if
/// both came from one distribution. Exact, ties included, for up to 60 values in all.
[[nodiscard]] double chance_of_outranking(const std::vector<double>& higher,
                                          const std::vector<double>& lower);

/// The repeats on each side with which that test, at this significance, finds a difference of
/// `effect` standard deviations nine times in ten.
[[nodiscard]] int repeats_to_find(double effect, double significance);

}  // namespace peakmark

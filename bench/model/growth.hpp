#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// A line whose memory kept growing until the end: a leak suspect.
struct GrowingSite {
  Memory memory = Memory::heap;
  /// Of the stacks that are blamed on the line, the one that grew most. kNoStack is for all those
  /// that are too small to follow, together.
  StackId stack = kNoStack;
  std::int64_t bytes = 0;  ///< What the line held at its last, in all processes.
  double bytes_per_second = 0;
  /// From then, if this line alone went on. Nothing without a limit.
  std::optional<double> seconds_to_limit;
};

/// The likeliest first. It looks only at the moments from one time to the other.
[[nodiscard]] std::vector<GrowingSite> growing_sites(
    const CaseResult& result, double from_seconds = 0,
    double to_seconds = std::numeric_limits<double>::infinity());

/// The least of the limits at which the whole job is ended: peakmark's, and its container's.
[[nodiscard]] std::optional<std::int64_t> footprint_limit_of(const CaseResult& result);

}  // namespace peakmark

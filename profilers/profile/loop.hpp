// A Google Benchmark's timed loop.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "profile/metrics.hpp"
#include "profile/stacks.hpp"

namespace peakmark {

/// Of one run of a loop, or of one site in it.
struct LoopFigures {
  double heap_bytes = 0;  ///< Gained by the time of the peak.
  double allocations = 0;
  double allocated_bytes = 0;
  double retained_bytes = 0;  ///< Negative if more was freed.

  bool operator==(const LoopFigures&) const = default;
};

inline constexpr std::array kLoopFigures = {
    std::pair(metric::kLoopHeap, &LoopFigures::heap_bytes),
    std::pair(metric::kLoopAllocations, &LoopFigures::allocations),
    std::pair(metric::kLoopAllocated, &LoopFigures::allocated_bytes),
    std::pair(metric::kLoopRetained, &LoopFigures::retained_bytes)};

/// What one pass saw. The figures are totals, over all iterations and threads.
struct LoopRun {
  std::string unmeasured_reason;  ///< Empty when it was measured.
  bool was_skipped = false;
  bool has_failed = false;
  std::int64_t threads = 0;
  std::int64_t asked_iterations = 0;  ///< Of each thread, by the library.
  std::int64_t iterations = 0;
  double seconds = 0;
  LoopFigures total;
  std::map<std::vector<Frame>, LoopFigures> sites;  ///< By the blamed frame and its caller.
};

struct LoopSite {
  StackId stack = kNoStack;
  LoopFigures figures;
};

/// The steady iterations, from the difference between two runs. All figures but the heap are for
/// one iteration.
struct Loop {
  std::int64_t threads = 1;
  std::int64_t batch = 1;  ///< The iterations that the benchmark takes at once.
  // Of all threads together.
  std::int64_t fewer_iterations = 0;
  std::int64_t more_iterations = 0;
  bool is_even = false;       ///< The two runs fit iterations that are all alike.
  bool is_noisy = false;      ///< Two runs of the same length differed.
  bool is_cut_short = false;  ///< It was too slow for the iterations that it would otherwise get.
  std::vector<LoopSite> sites;
};

}  // namespace peakmark

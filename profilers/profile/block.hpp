#pragma once

#include <cstdint>
#include <functional>

#include "profile/measurement.hpp"

namespace peakmark {

/// A block of code that a running job asked to have measured.
struct MeasuredBlock {
  std::int64_t start_bytes = 0;        ///< The job's footprint when it began.
  std::int64_t start_slack_bytes = 0;  ///< Of that: freed, but kept by an allocator.
  std::int64_t peak_bytes = 0;         ///< The most that the job took beyond that.
  /// The job's profile so far, whose holders add up to `peak_bytes`. Naming its stacks takes time.
  std::function<Measurement()> explain;
};

}  // namespace peakmark

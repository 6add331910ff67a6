#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/clock.hpp"

namespace peakmark {

/// Chooses the moments for a look whose cost grows with a process's size, so that one falls near
/// the peak and all together stay cheap.
class PeakPacer {
 public:
  /// Call at every sample, with the size now.
  template <class Look>
  void offer(std::int64_t bytes, bool is_urgent, Look look) {
    constexpr std::int64_t kLeastLeapBytes = 4 << 20;
    const bool has_settled = bytes <= std::exchange(previous_bytes_, bytes) + bytes / 200;
    // Looks at every rise of a half cost three times the last one in all.
    const bool has_leapt = bytes > highest_bytes_ + highest_bytes_ / 2 + kLeastLeapBytes;
    const bool is_new_level = has_settled && bytes > highest_bytes_ + highest_bytes_ / 50;
    if (!is_urgent && !has_leapt && !(is_new_level && often_.is_due()) &&
        !(bytes >= highest_bytes_ && seldom_.is_due())) {
      return;
    }
    highest_bytes_ = std::max(highest_bytes_, bytes);
    seldom_.run([&] { often_.run(look); });
  }

 private:
  Pacer often_{20};
  Pacer seldom_{300};
  std::int64_t previous_bytes_ = 0;
  std::int64_t highest_bytes_ = 0;  ///< At any look.
};

}  // namespace peakmark

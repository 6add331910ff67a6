#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace peakmark {

/// It can happen only so often, so what it costs to find need not be paced.
[[nodiscard]] constexpr bool is_clear_rise(std::int64_t from_bytes, std::int64_t to_bytes) {
  return to_bytes > from_bytes + from_bytes / 20 + (1 << 20);
}

/// Chooses the moments for a look whose cost grows with a job's size, so that one falls near the
/// peak and all together stay cheap.
class PeakPacer {
 public:
  /// Call at every sample, with the size now. `has_time` is whether a look can be afforded.
  bool wants_look(std::int64_t bytes, bool has_time) {
    constexpr std::int64_t kLeastLeapBytes = 4 << 20;
    is_rising_ = bytes > std::exchange(previous_bytes_, bytes) + bytes / 200;
    // After a fall, those that hold the same amount again may be others.
    has_fallen_ |= bytes < highest_bytes_ - highest_bytes_ / 10;
    // Looks at every rise of a half cost three times the last one in all.
    const bool has_leapt = has_fallen_
                               ? is_clear_rise(highest_bytes_, bytes)
                               : bytes > highest_bytes_ + highest_bytes_ / 2 + kLeastLeapBytes;
    const std::int64_t step_bytes = has_fallen_ || was_rising_at_look_ ? 0 : highest_bytes_ / 100;
    return has_leapt || (has_time && !is_rising_ && bytes >= highest_bytes_ + step_bytes);
  }

  void note_look(std::int64_t bytes) {
    highest_bytes_ = std::max(highest_bytes_, bytes);
    was_rising_at_look_ = is_rising_;
    has_fallen_ = false;
  }

  [[nodiscard]] bool is_rising() const { return is_rising_; }

 private:
  std::int64_t previous_bytes_ = 0;
  std::int64_t highest_bytes_ = 0;  ///< At any look.
  bool is_rising_ = false;
  bool has_fallen_ = false;
  bool was_rising_at_look_ = false;
};

}  // namespace peakmark

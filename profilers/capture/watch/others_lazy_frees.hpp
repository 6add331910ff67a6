#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace peakmark {

/// What the machine has lazily freed is taken off a reading, in case it was the job's. This keeps
/// the whole reading until a look shows that it was another program's, since a spike is gone by
/// then.
class OthersLazyFrees {
 public:
  void note_reading(std::int64_t whole_bytes) {
    highest_bytes_ = std::max(highest_bytes_, whole_bytes);
    ++readings_;
  }

  void note_look(bool has_lazy_pages) {
    frees_lazily_ |= has_lazy_pages;
    has_looked_ = true;
  }

  /// What a look could raise the peak to.
  [[nodiscard]] std::int64_t waiting_bytes() const { return frees_lazily_ ? 0 : highest_bytes_; }

  /// The highest reading that has turned out to be right, or 0.
  std::int64_t take_cleared(bool has_ended) {
    // A job that ended before the look that was due gets the benefit of the doubt.
    constexpr int kMostReadings = 3;
    if (!std::exchange(has_looked_, false) && !(has_ended && readings_ <= kMostReadings)) return 0;
    readings_ = 0;
    const std::int64_t bytes = std::exchange(highest_bytes_, 0);
    return frees_lazily_ ? 0 : bytes;
  }

 private:
  std::int64_t highest_bytes_ = 0;
  int readings_ = 0;
  bool has_looked_ = false;
  bool frees_lazily_ = false;
};

}  // namespace peakmark

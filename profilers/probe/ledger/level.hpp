#pragma once

#include <algorithm>
#include <cstdint>

#include "probe/base/shared_word.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Sets what is held, and every peak that this passes. The caller excludes other threads.
[[gnu::always_inline]] inline void raise_level(record::Level& level, std::int64_t held_bytes) {
  level.held_bytes = held_bytes;
  if (held_bytes > level.interval_peak_bytes) [[unlikely]]
    level.interval_peak_bytes = held_bytes;
  if (held_bytes > level.phase_peak_bytes) [[unlikely]] {
    level.phase_peak_bytes = held_bytes;
    // Last, so that a kill before it leaves the sites describing the peak before.
    if (held_bytes > level.peak_bytes) store(level.peak_bytes, held_bytes);
  }
}

[[gnu::always_inline]] inline void lower_level(record::Level& level, std::int64_t held_bytes) {
  level.held_bytes = held_bytes;
  if (held_bytes < level.interval_low_bytes) [[unlikely]]
    level.interval_low_bytes = held_bytes;
}

[[gnu::always_inline]] inline void set_level(record::Level& level, std::int64_t held_bytes) {
  if (held_bytes >= level.held_bytes) {
    raise_level(level, held_bytes);
  } else {
    lower_level(level, held_bytes);
  }
}

[[gnu::always_inline]] inline void change_level(record::Level& level, std::int64_t bytes) {
  set_level(level, level.held_bytes + bytes);
}

/// The time between two phase marks.
struct Stretch {
  std::int64_t peak_bytes;
  std::int64_t bytes_at_end;
};

inline Stretch end_stretch(record::Level& level) {
  const Stretch stretch{.peak_bytes = level.phase_peak_bytes, .bytes_at_end = level.held_bytes};
  level.phase_peak_bytes = level.held_bytes;
  return stretch;
}

}  // namespace peakmark::probe

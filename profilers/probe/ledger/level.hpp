#pragma once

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

/// At a phase mark. The caller excludes other threads.
inline void restart_phase_peak(record::Level& level) {
  const auto fall = static_cast<std::uint64_t>(level.phase_peak_bytes - level.held_bytes);
  store(level.phase_peak_bytes, level.held_bytes);
  store(level.phase_epoch_base, level.phase_epoch_base + fall + 1);
}

}  // namespace peakmark::probe

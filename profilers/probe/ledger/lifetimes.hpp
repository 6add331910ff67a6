#pragma once

#include <cstdint>

#include "probe/base/growing_array.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

/// When each site held memory. It puts the published changes in one order, under one lock.
class LifetimeLedger {
 public:
  void change(std::uint32_t site, Memory memory, std::int64_t bytes) {
    const Locked locked(lock_);
    store(tick_, tick_ + 1);
    const std::int64_t total = total_bytes_[memory] += bytes;
    record::Lifetime* entry = entries_[site];
    if (entry == nullptr && entries_.reserve(site)) {
      entry = record_file.append(record::Lifetime{.site = site, .first_tick = tick_});
      entries_.set(site, entry);
    }
    if (entry == nullptr) return;
    entry->live_bytes += bytes;
    entry->last_tick = tick_;
    if (bytes < 0) {
      if (entry->fall_tick == 0) entry->fall_tick = tick_;
      return;
    }
    const bool is_tie = entry->live_bytes == entry->highest_bytes;
    if (is_tie ? total <= entry->total_bytes : entry->live_bytes < entry->highest_bytes) return;
    entry->highest_bytes = entry->live_bytes;
    entry->total_bytes = total;
    entry->peak_tick = tick_;
    entry->fall_tick = 0;
  }

  [[nodiscard]] std::int64_t ticks() const { return load(tick_); }

 private:
  alignas(64) Lock lock_;
  std::int64_t tick_ = 0;
  PerMemory<std::int64_t> total_bytes_{};
  GrowingArray<record::Lifetime*> entries_;
};

}  // namespace peakmark::probe

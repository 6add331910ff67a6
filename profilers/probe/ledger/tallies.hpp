// Bytes by site. Each thread has its own tally for a site, so an update takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>

#include "probe/base/settings.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

/// Null while the thread's tally for that site is small, if it has one.
[[gnu::always_inline]] inline record::Tally* find_tally(const Thread& thread, SiteId site) {
  return thread.tallies[site];
}

/// Another thread may ask, and get a figure that is a little out of date.
std::int64_t live_bytes_in(const Thread& thread, SiteId site);

/// Whether the tally must be published after that change.
inline bool is_due_after_gain(const record::Tally& tally, std::int64_t bytes) {
  return tally.rise_bytes + bytes > tally.most_rise_bytes;
}
inline bool is_due_after_loss(const record::Tally& tally, std::int64_t bytes) {
  return bytes - tally.rise_bytes > tally.most_fall_bytes;
}

[[gnu::always_inline]] inline void start_epoch(record::Tally& tally, std::int64_t epoch) {
  if (tally.saved_epoch == epoch) [[likely]]
    return;
  tally.saved_bytes = tally.live_bytes;
  keep_order();
  tally.saved_epoch = epoch;
  keep_order();
}

[[gnu::always_inline]] inline void add_gain(record::Tally& tally, std::int64_t bytes,
                                            std::int64_t epoch) {
  start_epoch(tally, epoch);
  tally.live_bytes += bytes;
  tally.allocations += 1;
  tally.allocated_bytes += bytes;
}

[[gnu::always_inline]] inline void add_loss(record::Tally& tally, std::int64_t bytes,
                                            std::int64_t epoch) {
  start_epoch(tally, epoch);
  tally.live_bytes -= bytes;
}

/// These two are for a change that is not due.
[[gnu::always_inline]] inline void add_rise(record::Tally& tally, std::int64_t bytes) {
  tally.rise_bytes += static_cast<std::int32_t>(bytes);
  tally.highest_rise_bytes = std::max(tally.highest_rise_bytes, tally.rise_bytes);
}
[[gnu::always_inline]] inline void add_fall(record::Tally& tally, std::int64_t bytes) {
  tally.rise_bytes -= static_cast<std::int32_t>(bytes);
}

void tally_gain(Thread& thread, Block block, std::int64_t epoch);
void tally_loss(Thread& thread, Block block, std::int64_t epoch);

/// Changes a site and the level of any memory but the heap. The caller holds that memory's lock.
void change_under_lock(Thread& thread, Memory memory, SiteId site, std::int64_t bytes);

}  // namespace peakmark::probe

// Bytes by site. Each thread has its own tally for a site, so an update takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>

#include "probe/base/settings.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

[[gnu::cold]] record::Tally& add_tally(Thread& thread, SiteId site);
/// `bytes` are in its live bytes, but not in its rise.
void publish_tally(record::Tally& tally, SiteId site, std::int64_t bytes);

/// Null until the thread has one for that site.
[[gnu::always_inline]] inline record::Tally* find_tally(const Thread& thread, SiteId site) {
  record::Tallies* const tallies = thread.tallies[site / record::Tallies::kCount];
  return tallies == nullptr ? nullptr : &tallies->of[site % record::Tallies::kCount];
}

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

[[gnu::always_inline]] inline record::Tally& tally_of(Thread& thread, SiteId site) {
  record::Tally* const tally = find_tally(thread, site);
  return tally != nullptr ? *tally : add_tally(thread, site);
}

[[gnu::always_inline]] inline void tally_gain(Thread& thread, Block block, std::int64_t epoch) {
  record::Tally& tally = tally_of(thread, block.site);
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  add_gain(tally, bytes, epoch);
  if (is_due_after_gain(tally, bytes)) return publish_tally(tally, block.site, bytes);
  add_rise(tally, bytes);
}

[[gnu::always_inline]] inline void tally_loss(Thread& thread, Block block, std::int64_t epoch) {
  record::Tally& tally = tally_of(thread, block.site);
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  add_loss(tally, bytes, epoch);
  tally.temporary_allocations += block.is_temporary ? 1 : 0;
  if (is_due_after_loss(tally, bytes)) return publish_tally(tally, block.site, -bytes);
  add_fall(tally, bytes);
}

/// Changes a site and the level of any memory but the heap. The caller holds that memory's lock.
void change_under_lock(Thread& thread, Memory memory, SiteId site, std::int64_t bytes);

}  // namespace peakmark::probe

// Bytes by site. Each thread has its own tally for a site, so an update takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/lifetimes.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

record::Tally& add_tally(Thread& thread, SiteId site);
void publish_tally(record::Tally& tally, SiteId site);

[[gnu::always_inline]] inline record::Tally& tally_of(Thread& thread, SiteId site) {
  record::Tallies* const tallies = thread.tallies[site / record::Tallies::kCount];
  if (tallies == nullptr) [[unlikely]]
    return add_tally(thread, site);
  return tallies->of[site % record::Tallies::kCount];
}

[[gnu::always_inline]] inline void start_epoch(record::Tally& tally, std::int64_t epoch) {
  if (tally.saved_epoch == epoch) return;
  tally.saved_bytes = tally.live_bytes;
  keep_order();
  tally.saved_epoch = epoch;
  keep_order();
}

[[gnu::always_inline]] inline void tally_gain(Thread& thread, Block block, std::int64_t epoch) {
  record::Tally& tally = tally_of(thread, block.site);
  start_epoch(tally, epoch);
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  tally.live_bytes += bytes;
  tally.allocations += 1;
  tally.allocated_bytes += bytes;
  tally.highest_bytes = std::max(tally.highest_bytes, tally.live_bytes);
  if (tally.live_bytes - tally.published_bytes > lifetime_ledger.publish_bytes()) [[unlikely]] {
    publish_tally(tally, block.site);
  }
}

[[gnu::always_inline]] inline void tally_loss(Thread& thread, Block block, std::int64_t epoch) {
  record::Tally& tally = tally_of(thread, block.site);
  start_epoch(tally, epoch);
  tally.live_bytes -= static_cast<std::int64_t>(block.bytes);
  if (tally.published_bytes - tally.live_bytes > lifetime_ledger.publish_bytes()) [[unlikely]] {
    publish_tally(tally, block.site);
  }
}

/// What a site holds now. Other threads may be changing it.
std::int64_t live_bytes_of(SiteId site);

}  // namespace peakmark::probe

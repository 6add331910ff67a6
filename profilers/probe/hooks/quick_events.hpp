// The usual allocation and release: a small block, a known stack, and no lock to take. These call
// nothing, so they need few registers. They look everything up before they change anything, and
// return false to leave the event to the general functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "probe/ledger/process_state.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {

[[gnu::always_inline]] inline void count_allocation(Thread& thread, std::size_t bytes) {
  thread.counters->allocations += 1;
  thread.counters->allocated_bytes += static_cast<std::int64_t>(bytes);
}

/// `tally` is null without sites.
template <bool WithSites>
[[gnu::always_inline]] inline bool try_gain(Thread& thread, const void* address, std::size_t size,
                                            record::Tally* tally) {
  if (size >= SmallCell<WithSites>::kLimitBytes) [[unlikely]]
    return false;
  SmallCell<WithSites>* const cell = process.block_sizes.small_cell<WithSites>(address);
  const auto bytes = static_cast<std::int64_t>(size);
  if (cell == nullptr || (WithSites && is_due_after_gain(*tally, bytes))) [[unlikely]]
    return false;
  return process.heap.try_change<raise_level>(
      thread, bytes, [&]([[maybe_unused]] std::int64_t epoch) __attribute__((always_inline)) {
        const Block block{.bytes = size, .site = WithSites ? tally->site : 0};
        cell->set(block);
        count_allocation(thread, size);
        if constexpr (WithSites) {
          add_gain(*tally, bytes, epoch);
          add_rise(*tally, bytes);
          thread.last_block = block.mark_at(address);
        }
      });
}

template <bool WithSites>
[[gnu::always_inline]] inline bool try_loss(Thread& thread, const void* address) {
  SmallCell<WithSites>* const cell = process.block_sizes.small_cell<WithSites>(address);
  if (cell == nullptr || cell->is_empty()) [[unlikely]]
    return false;
  const Block block = cell->block();
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  record::Tally* const tally = WithSites ? find_tally(thread, block.site) : nullptr;
  if (WithSites && (tally == nullptr || is_due_after_loss(*tally, bytes))) [[unlikely]]
    return false;
  return process.heap.try_change<lower_level>(
      thread, -bytes, [&]([[maybe_unused]] std::int64_t epoch) __attribute__((always_inline)) {
        cell->clear();
        if constexpr (WithSites) {
          add_loss(*tally, bytes, epoch);
          add_fall(*tally, bytes);
          tally->temporary_allocations +=
              std::exchange(thread.last_block, 0) == block.mark_at(address);
        }
      });
}

}  // namespace peakmark::probe

#include "probe/ledger/tallies.hpp"

#include <utility>

#include "probe/ledger/process_state.hpp"

namespace peakmark::probe {
namespace {

/// So many changes cost a few milliseconds, even if each takes the lock.
constexpr std::int64_t kExactTicks = 1 << 16;
constexpr std::int64_t kSlackStepBytes = 8;

/// Threads may do this at once: one that finds the old epoch read the bytes before any changed.
void start_phase_epoch(record::SiteTotal& site) {
  const record::Level& level = record_file.header().levels[site.memory];
  // The base first, since a mark stores it last: a torn epoch is then too old, and does no harm.
  const std::uint64_t base = load(level.phase_epoch_base);
  const std::uint64_t epoch = base + static_cast<std::uint64_t>(load(level.phase_peak_bytes));
  const std::int64_t bytes = load(site.published_bytes);
  if (load(site.saved_epoch) >= epoch) return;
  store(site.saved_bytes, bytes);
  store(site.saved_epoch, epoch);
}

/// Lifetimes need a rare site's every change, and cannot afford a busy one's. So a tally starts
/// with no slack, and once the process has proved busy, each publication earns it a little.
void set_slack(record::Tally& tally, std::int64_t earned_bytes) {
  const std::int64_t bytes = settings.has_lifetimes ? std::min(earned_bytes, record::kPublishBytes)
                                                    : record::kPublishBytes;
  tally.most_rise_bytes = static_cast<std::uint16_t>(bytes);
  // Letting go of the last byte ends a lifetime, so that is always published.
  tally.most_fall_bytes = static_cast<std::uint16_t>(
      tally.live_bytes > 0 ? std::min(bytes, tally.live_bytes - 1) : bytes);
}

/// `bytes` are in its live bytes, but not in its rise.
[[gnu::noinline]] void publish(record::Tally& tally, SiteId site, std::int64_t bytes) {
  record::SiteTotal* shared = process.site_totals[site];
  if (shared == nullptr && site != 0) shared = process.site_totals.add(site, Memory::heap);
  if (shared != nullptr) {
    const std::int64_t change = tally.rise_bytes + bytes;
    if (change < 0) record_file.note_heap_falling();
    if (settings.has_lifetimes) process.lifetimes.change(site, shared->memory, change);
    start_phase_epoch(*shared);
    const std::int64_t before = add_to(shared->published_bytes, change);
    const std::int64_t highest = before + std::max<std::int64_t>(tally.highest_rise_bytes, change);
    raise_to(shared->highest_bytes, highest);
    raise_to(shared->interval_highest_bytes, highest);
  }
  tally.rise_bytes = 0;
  tally.highest_rise_bytes = 0;
  const bool is_busy = settings.has_lifetimes && process.lifetimes.ticks() > kExactTicks;
  set_slack(tally, is_busy ? tally.most_rise_bytes + kSlackStepBytes : 0);
}

record::SmallTally* find_small_tally(const Thread& thread, SiteId site) {
  constexpr std::uint32_t kCount = record::SmallTallies::kCount;
  record::SmallTallies* const tallies = thread.small_tallies[site / kCount];
  return tallies == nullptr ? nullptr : &tallies->of[site % kCount];
}

/// Null when out of memory.
record::SmallTally* small_tally_of(Thread& thread, SiteId site) {
  constexpr std::uint32_t kCount = record::SmallTallies::kCount;
  if (record::SmallTally* const known = find_small_tally(thread, site)) return known;
  if (!thread.small_tallies.reserve(site / kCount)) return nullptr;
  auto* const tallies = add_chunk<record::SmallTallies>();
  if (tallies != nullptr) tallies->first_site = site - site % kCount;
  thread.small_tallies.set(site / kCount, tallies);
  return find_small_tally(thread, site);
}

/// Takes over from the thread's small tally. Null when out of memory.
[[gnu::cold]] record::Tally* add_tally(Thread& thread, SiteId site) {
  record::Tally* const tally = thread.tallies.reserve(site) ? thread.spare_tallies.take() : nullptr;
  if (tally == nullptr) {
    record_file.set_flag(record::kStacksLost);
    return nullptr;
  }
  if (record::SmallTally* const small = find_small_tally(thread, site)) {
    *tally = std::exchange(*small, {}).widened(0);
  } else {
    set_slack(*tally, 0);
  }
  store(tally->site, site);
  thread.tallies.set(site, tally);
  return tally;
}

/// `apply` changes a tally, and says whether that must now be published.
template <class Apply>
[[gnu::always_inline]] inline void change_tally(Thread& thread, SiteId site, std::int64_t bytes,
                                                Apply apply) {
  record::Tally* tally = find_tally(thread, site);
  // With lifetimes, the first change is published.
  if (record::SmallTally* const small =
          tally != nullptr || settings.has_lifetimes ? nullptr : small_tally_of(thread, site)) {
    record::Tally wide = small->widened(site);
    if (const auto changed = apply(wide) ? std::nullopt : record::SmallTally::of(wide)) {
      std::atomic_ref(small->saved).store(changed->saved, std::memory_order_release);
      std::atomic_ref(small->now).store(changed->now, std::memory_order_release);
      return;
    }
  }
  if (tally == nullptr) tally = add_tally(thread, site);
  if (tally != nullptr && apply(*tally)) publish(*tally, site, bytes);
}

}  // namespace

void tally_gain(Thread& thread, Block block, std::int64_t epoch) {
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  change_tally(
      thread, block.site, bytes, [&](record::Tally & tally) __attribute__((always_inline)) {
        add_gain(tally, bytes, epoch);
        if (is_due_after_gain(tally, bytes)) return true;
        add_rise(tally, bytes);
        return false;
      });
}

void tally_loss(Thread& thread, Block block, std::int64_t epoch) {
  const auto bytes = static_cast<std::int64_t>(block.bytes);
  change_tally(
      thread, block.site, -bytes, [&](record::Tally & tally) __attribute__((always_inline)) {
        add_loss(tally, bytes, epoch);
        tally.temporary_allocations += block.is_temporary ? 1 : 0;
        if (is_due_after_loss(tally, bytes)) return true;
        add_fall(tally, bytes);
        return false;
      });
}

std::int64_t live_bytes_in(const Thread& thread, SiteId site) {
  if (const record::Tally* const tally = find_tally(thread, site)) return load(tally->live_bytes);
  const record::SmallTally* const small = find_small_tally(thread, site);
  return small != nullptr ? small->now.live_bytes : 0;
}

void change_under_lock(Thread& thread, Memory memory, SiteId site, std::int64_t bytes) {
  record::Level& level = record_file.header().levels[memory];
  const Block block{.bytes = static_cast<std::uint64_t>(std::abs(bytes)), .site = site};
  if (settings.has_stacks && bytes >= 0) tally_gain(thread, block, level.peak_bytes);
  if (settings.has_stacks && bytes < 0) tally_loss(thread, block, level.peak_bytes);
  change_level(level, bytes);
}

}  // namespace peakmark::probe

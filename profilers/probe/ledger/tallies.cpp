#include "probe/ledger/tallies.hpp"

#include "probe/ledger/process_state.hpp"

namespace peakmark::probe {
namespace {

/// Threads may do this at once: one that finds the old epoch read the bytes before any changed.
void start_phase_epoch(record::Site& site) {
  const record::Level& level = record_file.header().levels[site.memory];
  // The base first, since a mark stores it last: a torn epoch is then too old, and does no harm.
  const std::uint64_t base = load(level.phase_epoch_base);
  const std::uint64_t epoch = base + static_cast<std::uint64_t>(load(level.phase_peak_bytes));
  const std::int64_t bytes = load(site.published_bytes);
  if (load(site.saved_epoch) >= epoch) return;
  store(site.saved_bytes, bytes);
  store(site.saved_epoch, epoch);
}

}  // namespace

record::Tally& add_tally(Thread& thread, SiteId site) {
  static constexpr record::Tallies kBlank{};
  static constinit record::Tally unread{};
  const std::size_t index = site / record::Tallies::kCount;
  record::Tallies* tallies = thread.tallies.reserve(index) ? record_file.append(kBlank) : nullptr;
  if (tallies == nullptr) {
    record_file.set_flag(record::kStacksLost);
    // One that the reader cannot see still keeps the next call from coming here.
    if (thread.tallies.reserve(index)) tallies = arena.make<record::Tallies>();
    if (tallies == nullptr) return unread;
  }
  tallies->first_site = site - site % record::Tallies::kCount;
  for (SiteId next = tallies->first_site; record::Tally & tally : tallies->of) tally.site = next++;
  thread.tallies.set(index, tallies);
  return *find_tally(thread, site);
}

void publish_tally(record::Tally& tally, SiteId site) {
  if (record::Site* const shared = process.sites.entries()[site]) {
    const std::int64_t change = tally.live_bytes - tally.published_bytes;
    if (change < 0) record_file.note_heap_falling();
    if (settings.has_lifetimes) process.lifetimes.change(site, shared->memory, change);
    start_phase_epoch(*shared);
    const std::int64_t before = add_to(shared->published_bytes, change);
    raise_to(shared->highest_bytes, before + tally.highest_bytes - tally.published_bytes);
  }
  tally.published_bytes = tally.live_bytes;
  tally.highest_bytes = tally.live_bytes;
}

void change_under_lock(Thread& thread, Memory memory, SiteId site, std::int64_t bytes) {
  record::Level& level = record_file.header().levels[memory];
  const Block block{.bytes = static_cast<std::uint64_t>(std::abs(bytes)), .site = site};
  if (settings.has_stacks && bytes >= 0) tally_gain(thread, block, level.peak_bytes);
  if (settings.has_stacks && bytes < 0) tally_loss(thread, block, level.peak_bytes);
  change_level(level, bytes);
}

}  // namespace peakmark::probe

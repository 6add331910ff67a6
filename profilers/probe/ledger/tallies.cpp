#include "probe/ledger/tallies.hpp"

#include "probe/ledger/process_state.hpp"

namespace peakmark::probe {
namespace {

/// So many changes cost a few milliseconds, even if each takes the lock.
constexpr std::int64_t kExactTicks = 1 << 16;
constexpr std::int64_t kSlackStepBytes = 8;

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
  for (SiteId next = tallies->first_site; record::Tally & tally : tallies->of) {
    tally.site = next++;
    set_slack(tally, 0);
  }
  thread.tallies.set(index, tallies);
  return *find_tally(thread, site);
}

void publish_tally(record::Tally& tally, SiteId site, std::int64_t bytes) {
  if (record::Site* const shared = process.sites.entries()[site]) {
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

void change_under_lock(Thread& thread, Memory memory, SiteId site, std::int64_t bytes) {
  record::Level& level = record_file.header().levels[memory];
  const Block block{.bytes = static_cast<std::uint64_t>(std::abs(bytes)), .site = site};
  if (settings.has_stacks && bytes >= 0) tally_gain(thread, block, level.peak_bytes);
  if (settings.has_stacks && bytes < 0) tally_loss(thread, block, level.peak_bytes);
  change_level(level, bytes);
}

}  // namespace peakmark::probe

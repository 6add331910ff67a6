#include "probe/ledger/lifetimes.hpp"

#include "probe/base/record_file.hpp"

namespace peakmark::probe {

record::Lifetime* LifetimeLedger::entry_for(SiteId site) {
  if (record::Lifetime* const known = entries_[site]) return known;
  if (!entries_.make_room_for(site)) return nullptr;
  record::Lifetime* const added = record_file.append<record::Lifetime>(
      [&](record::Lifetime& entry) { entry = {.site = site, .first_tick = tick_}; });
  entries_.set(site, added);
  return added;
}

void LifetimeLedger::change(SiteId site, record::Memory memory, std::int64_t bytes) {
  const Locked locked(lock_);
  ++tick_;
  const std::int64_t total = total_bytes_[static_cast<std::size_t>(memory)] += bytes;
  record::Lifetime* const life = entry_for(site);
  if (life == nullptr) return;
  life->live_bytes += bytes;
  life->last_tick = tick_;
  if (bytes < 0) {
    if (life->fall_tick == 0) life->fall_tick = tick_;
    return;
  }
  const bool is_tie = life->live_bytes == life->highest_bytes;
  if (is_tie ? total <= life->total_bytes : life->live_bytes < life->highest_bytes) return;
  life->highest_bytes = life->live_bytes;
  life->total_bytes = total;
  life->peak_tick = tick_;
  life->fall_tick = 0;
}

}  // namespace peakmark::probe

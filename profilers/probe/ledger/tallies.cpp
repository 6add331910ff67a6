#include "probe/ledger/tallies.hpp"

#include "probe/base/record_file.hpp"
#include "probe/ledger/lifetimes.hpp"
#include "probe/ledger/sites.hpp"

namespace peakmark::probe {

record::Tally& add_tally(Thread& thread, SiteId site) {
  const std::size_t index = site / record::Tallies::kCount;
  if (thread.tallies.make_room_for(index)) {
    const SiteId first = site - site % record::Tallies::kCount;
    auto* tallies = record_file.append<record::Tallies>(
        [first](record::Tallies& added) { added.first_site = first; });
    if (tallies == nullptr) {
      record_file.set_flag(record::kStacksLost);
      tallies = arena.make<record::Tallies>();
    }
    if (tallies != nullptr) {
      for (SiteId i = 0; i < record::Tallies::kCount; ++i) tallies->of[i].site = first + i;
      thread.tallies.set(index, tallies);
      return tallies->of[site - first];
    }
  }
  record_file.set_flag(record::kStacksLost);
  static constinit record::Tally unread{};
  return unread;
}

void publish_tally(record::Tally& tally, SiteId site) {
  if (record::Site* const shared = sites.entry(site)) {
    const std::int64_t change = tally.live_bytes - tally.published_bytes;
    if (settings.has_lifetimes()) lifetime_ledger.change(site, shared->memory, change);
    const std::int64_t before = add_to(shared->published_bytes, change);
    raise_to(shared->highest_bytes, before + tally.highest_bytes - tally.published_bytes);
  }
  tally.published_bytes = tally.live_bytes;
  tally.highest_bytes = tally.live_bytes;
}

std::int64_t live_bytes_of(SiteId site) {
  std::int64_t bytes = 0;
  threads.for_each([&](const Thread& thread) {
    if (const record::Tally* const tally = find_tally(thread, site))
      bytes += load(tally->live_bytes);
  });
  return bytes;
}

}  // namespace peakmark::probe

#include "probe/ledger/mapped_ledger.hpp"

#include <map>

#include "probe/base/record_file.hpp"
#include "probe/base/settings.hpp"
#include "probe/base/spare_nodes.hpp"
#include "probe/ledger/extents.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {
namespace {

using Interval = MappedLedger::Interval;
using Entry = std::pair<const std::uintptr_t, Interval>;

using Spare = SpareNodes<64>;
constexpr std::size_t kMostNodesForOneChange = 3;

void relist(Entry& entry) {
  auto& [begin, interval] = entry;
  if (interval.extent != 0) extents.remove(interval.extent);
  interval.extent = 0;
  if (!settings.has_stacks || !interval.is_accessible) return;
  interval.extent =
      extents.add({begin, interval.end - begin, interval.site, record::Memory::mapped});
}

void set_access(Thread& thread, Entry& entry, bool is_accessible, SiteId site) {
  auto& [begin, interval] = entry;
  if (interval.is_accessible == is_accessible) return;
  interval.is_accessible = is_accessible;
  if (is_accessible) interval.site = site;
  relist(entry);

  record::Level& level = record_file.header().mapped;
  const Block pages{.bytes = interval.end - begin, .site = interval.site};
  if (settings.has_stacks && is_accessible) tally_gain(thread, pages, level.peak_bytes);
  if (settings.has_stacks && !is_accessible) tally_loss(thread, pages, level.peak_bytes);
  const auto bytes = static_cast<std::int64_t>(pages.bytes);
  change_level(level, is_accessible ? bytes : -bytes);
}

}  // namespace

struct MappedLedger::Intervals {
  Spare spare;
  std::map<std::uintptr_t, Interval, std::less<>, NodeAllocator<Entry, Spare>> by_begin{
      NodeAllocator<Entry, Spare>(&spare)};
};

bool MappedLedger::prepare() {
  if (intervals_ == nullptr) intervals_ = arena.make<Intervals>();
  while (intervals_ != nullptr && intervals_->spare.count < kMostNodesForOneChange) {
    void* const node = arena.take(Spare::kNodeBytes);
    if (node == nullptr) break;
    intervals_->spare.put(node);
  }
  if (intervals_ != nullptr && intervals_->spare.count >= kMostNodesForOneChange) return true;
  record_file.set_flag(record::kMappingsLost);
  return false;
}

const Interval* MappedLedger::find(AddressRange pages) const {
  if (intervals_ == nullptr) return nullptr;
  const auto& by_begin = intervals_->by_begin;
  const auto after = by_begin.upper_bound(pages.begin);
  if (after != by_begin.begin() && std::prev(after)->second.end > pages.begin) {
    return &std::prev(after)->second;
  }
  return after != by_begin.end() && after->first < pages.end ? &after->second : nullptr;
}

void MappedLedger::split_at(std::uintptr_t address) {
  auto& by_begin = intervals_->by_begin;
  const auto after = by_begin.lower_bound(address);
  if (after == by_begin.begin()) return;
  Entry& lower = *std::prev(after);
  if (lower.second.end <= address) return;
  Entry& upper = *by_begin.emplace_hint(after, address, lower.second);
  upper.second.extent = 0;
  lower.second.end = address;
  relist(lower);
  relist(upper);
}

void MappedLedger::map(Thread& thread, AddressRange pages, bool is_accessible, SiteId site) {
  unmap(thread, pages);
  if (!prepare()) return;
  Entry& entry = *intervals_->by_begin.emplace(pages.begin, Interval{.end = pages.end}).first;
  set_access(thread, entry, is_accessible, site);
}

void MappedLedger::unmap(Thread& thread, AddressRange pages) {
  if (find(pages) == nullptr || !prepare()) return;
  protect(thread, pages, false, 0);
  auto& by_begin = intervals_->by_begin;
  by_begin.erase(by_begin.lower_bound(pages.begin), by_begin.lower_bound(pages.end));
}

void MappedLedger::protect(Thread& thread, AddressRange pages, bool is_accessible, SiteId site) {
  if (find(pages) == nullptr || !prepare()) return;
  split_at(pages.begin);
  split_at(pages.end);
  auto& by_begin = intervals_->by_begin;
  const auto end = by_begin.lower_bound(pages.end);
  for (auto entry = by_begin.lower_bound(pages.begin); entry != end; ++entry) {
    set_access(thread, *entry, is_accessible, site);
  }
}

}  // namespace peakmark::probe

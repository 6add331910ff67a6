#include "probe/ledger/process_state.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {
namespace {

using Interval = MappedLedger::Interval;
using Entry = std::pair<const std::uintptr_t, Interval>;

void relist(Entry& entry) {
  auto& [begin, interval] = entry;
  process.extents.remove(interval.extent);
  interval.extent = 0;
  if (!settings.has_stacks || !interval.is_accessible || !interval.is_listed) return;
  interval.extent =
      process.extents.add({begin, interval.end - begin, interval.site, Memory::mapped});
}

void set_access(Thread& thread, Entry& entry, bool is_accessible, SiteId site) {
  auto& [begin, interval] = entry;
  if (interval.is_accessible == is_accessible) return;
  interval.is_accessible = is_accessible;
  if (is_accessible) interval.site = site;
  relist(entry);
  if (!interval.is_counted) return;
  const auto bytes = static_cast<std::int64_t>(interval.end - begin);
  change_under_lock(thread, Memory::mapped, interval.site, is_accessible ? bytes : -bytes);
}

}  // namespace

bool MappedLedger::prepare() {
  constexpr std::size_t kMostNodesForOneChange = 3;
  const auto take = [](std::size_t bytes) { return arena.take(bytes); };
  if (by_begin_.reserve(kMostNodesForOneChange, take)) return true;
  record_file.set_flag(record::kMappingsLost);
  return false;
}

const Interval* MappedLedger::find(AddressRange pages) {
  const auto after = by_begin_->upper_bound(pages.begin);
  if (after != by_begin_->begin() && std::prev(after)->second.end > pages.begin) {
    return &std::prev(after)->second;
  }
  return after != by_begin_->end() && after->first < pages.end ? &after->second : nullptr;
}

void MappedLedger::split_at(std::uintptr_t address) {
  const auto after = by_begin_->lower_bound(address);
  if (after == by_begin_->begin()) return;
  Entry& lower = *std::prev(after);
  if (lower.second.end <= address) return;
  Entry& upper = *by_begin_->emplace_hint(after, address, lower.second);
  upper.second.extent = 0;
  lower.second.end = address;
  relist(lower);
  relist(upper);
}

void MappedLedger::map(Thread& thread, AddressRange pages, const Interval& kind) {
  unmap(thread, pages);
  if (!prepare()) return;
  const Interval closed{.end = pages.end,
                        .is_counted = kind.is_counted,
                        .is_listed = kind.is_listed,
                        .is_new_shared = kind.is_new_shared,
                        .bundle = kind.bundle};
  set_access(thread, *by_begin_->emplace(pages.begin, closed).first, kind.is_accessible, kind.site);
}

void MappedLedger::unmap(Thread& thread, AddressRange pages) {
  if (find(pages) == nullptr || !prepare()) return;
  protect(thread, pages, false, 0);
  by_begin_->erase(by_begin_->lower_bound(pages.begin), by_begin_->lower_bound(pages.end));
}

void MappedLedger::protect(Thread& thread, AddressRange pages, bool is_accessible, SiteId site) {
  if (find(pages) == nullptr || !prepare()) return;
  split_at(pages.begin);
  split_at(pages.end);
  const auto end = by_begin_->lower_bound(pages.end);
  for (auto entry = by_begin_->lower_bound(pages.begin); entry != end; ++entry) {
    set_access(thread, *entry, is_accessible, site);
  }
}

}  // namespace peakmark::probe

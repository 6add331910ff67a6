#include <sys/mman.h>

#include "probe/ledger/process_state.hpp"
#include "probe/linking/find_module.hpp"
#include "probe/stacks/modules.hpp"

namespace peakmark::probe {
namespace {

using Interval = MappedLedger::Interval;

struct Reservation {
  AddressRange pages;
  BundleId bundle;
  bool is_accessible;
};

/// These outlive a fork.
constinit std::array<Reservation, 64> at_fork{};
constinit std::size_t count_at_fork = 0;

/// The caller holds the mappings' lock.
std::int64_t resident_bytes(AddressRange pages) {
  // An allocator fills a reservation from one end, and it may be terabytes.
  constexpr std::uintptr_t kMostBytes = 16ULL << 30;
  static constinit std::array<unsigned char, 4096> states{};
  const std::uintptr_t end = std::min(pages.end, pages.begin + kMostBytes);
  const std::uintptr_t step = states.size() * page_bytes();
  std::int64_t count = 0;
  for (std::uintptr_t at = pages.begin; at < end; at += step) {
    const std::span asked(states.data(), std::min(step, end - at) / page_bytes());
    const long result = system_call(SYS_mincore, at, asked.size() * page_bytes(), asked.data());
    // What cannot be looked at may be in use.
    for (const unsigned char state : asked) count += result == 0 ? state % 2 : 1;
  }
  return count * static_cast<std::int64_t>(page_bytes());
}

}  // namespace

BundleId bundle_at(const void* code) {
  for (BundleId id = load(last_bundle); id != 0; --id) {
    if (bundles[id].range.contains(code)) return id;
  }
  return 0;
}

record::Bundle* BundleLedger::entry(BundleId id) {
  if (record::Bundle* const known = load(entries_[id])) return known;
  static constinit std::array<char, PATH_MAX> path{};
  const Locked locked(lock_);
  dl_find_object loaded;
  if (entries_[id] == nullptr &&
      find_module(reinterpret_cast<void*>(bundles[id].range.begin), loaded)) {
    store(entries_[id], record_file.append(record::Bundle{.is_hooked = bundles[id].is_hooked},
                                           absolute_path_of(*loaded.dlfo_link_map, path)));
  }
  return entries_[id];
}

void BundleLedger::note_missed(BundleId id, std::size_t bytes) {
  constexpr std::size_t kMostBytes = 1ULL << 32;  // A request may be for more than exists.
  if (record::Bundle* const own = entry(id); own != nullptr && load(own->missed_bytes) >> 60 == 0) {
    add_to(own->missed_bytes, static_cast<std::int64_t>(std::min(bytes, kMostBytes)));
  }
}

bool BundleLedger::is_bypassed(BundleId id) const {
  const record::Bundle* const own = load(entries_[id]);
  return own != nullptr && load(own->missed_bytes) > record::kNotableMissedBytes;
}

void BundleLedger::note_reserved(BundleId id, AddressRange pages) {
  constexpr std::int64_t kMostBytes = 1LL << 60;
  record::Bundle* const own = entry(id);
  if (own == nullptr) return;
  const auto bytes = static_cast<std::int64_t>(pages.end - pages.begin);
  own->reserved_bytes = std::min(own->reserved_bytes + bytes, kMostBytes);
  store(has_reservations_, true);
}

void BundleLedger::before_release(BundleId id, AddressRange pages) {
  const record::Bundle* const own = entries_[id];
  if (own == nullptr) return;
  released_bytes_[id] += static_cast<std::int64_t>(pages.end - pages.begin);
  // Counting then costs far less than the faults that it takes to fill those pages.
  if (released_bytes_[id] > std::max(own->reserved_bytes / 1024, own->touched_bytes / 4)) {
    count_pages(id);
  }
}

void BundleLedger::note_exit() {
  if (!has_reservations()) return;
  const Locked locked(process.mappings.lock);
  for (BundleId id = load(last_bundle); id != 0; --id) {
    if (entries_[id] != nullptr) count_pages(id);
  }
}

void BundleLedger::count_pages(BundleId id) {
  std::int64_t bytes = 0;
  process.mappings.for_each([&](std::uintptr_t begin, const Interval& interval) {
    if (interval.bundle != id || !interval.is_accessible) return;
    bytes += resident_bytes({.begin = begin, .end = interval.end});
  });
  raise_to(entries_[id]->touched_bytes, bytes);
  released_bytes_[id] = 0;
}

void BundleLedger::before_fork() const {
  if (!has_reservations()) return;
  const Locked locked(process.mappings.lock);
  std::size_t count = 0;
  process.mappings.for_each([&](std::uintptr_t begin, const Interval& interval) {
    if (interval.bundle == 0 || bundles[interval.bundle].is_hooked || count == at_fork.size()) {
      return;
    }
    at_fork[count++] = {{begin, interval.end}, interval.bundle, interval.is_accessible};
  });
  store(count_at_fork, count);
}

bool BundleLedger::has_inherited() { return count_at_fork != 0; }

void BundleLedger::inherit(Thread& thread) {
  const Locked locked(process.mappings.lock);
  for (const Reservation& one : std::span(at_fork).first(std::exchange(count_at_fork, 0))) {
    if (entry(one.bundle) == nullptr) continue;
    note_reserved(one.bundle, one.pages);
    process.mappings.map(thread, one.pages,
                         {.is_accessible = one.is_accessible,
                          .is_counted = false,
                          .is_listed = false,
                          .bundle = one.bundle});
  }
}

}  // namespace peakmark::probe

#include <algorithm>
#include <bit>
#include <utility>

#include "probe/ledger/process_state.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {
namespace {

/// The C++ library rounds an aligned request up before it tries again.
constexpr std::uint64_t kMostRoundingBytes = 2 << 20;

/// Other threads may be changing it.
std::int64_t live_bytes_of(SiteId site) {
  std::int64_t bytes = 0;
  process.threads.for_each([&](const Thread& thread) { bytes += live_bytes_in(thread, site); });
  return bytes;
}

void list_holders(record::Failure& failure) {
  failure.holders = {};
  for (SiteId site = 1; site <= process.sites.count(); ++site) {
    if (process.site_totals.memory_of(site) != failure.memory) continue;
    failure.holders.offer({.site = site, .bytes = live_bytes_of(site)});
  }
}

std::int64_t live_bytes_at(const FailedRequest& request) {
  // The budget also counts what other threads have been promised, as it did when it refused.
  if (request.was_refused) return process.budgets.admitted_bytes(request.memory);
  if (request.memory == Memory::heap) return process.heap.live_bytes();
  return load(record_file.header().levels[request.memory].held_bytes);
}

void describe(record::Failure& failure, const FailedRequest& request) {
  failure.bytes = request.bytes;
  failure.live_bytes = live_bytes_at(request);
  const std::uint64_t kept =
      static_cast<std::uint64_t>(failure.live_bytes) - request.replaced_bytes;
  if (__builtin_add_overflow(kept, request.bytes, &failure.needed_bytes)) {
    failure.needed_bytes = UINT64_MAX;
  }
  list_holders(failure);
}

}  // namespace

record::Failure* FailureLog::entry_for(const FailedRequest& request) {
  const record::Failure blank{
      .site = request.site, .was_refused = request.was_refused ? 1U : 0U, .memory = request.memory};
  for (record::Failure* const failure : std::span(entries_.data(), count_)) {
    if (failure->memory != request.memory) continue;
    // Without stacks, only the size tells two requests apart.
    const bool is_same = request.site != 0 ? failure->site == request.site
                                           : failure->site == 0 && failure->bytes == request.bytes;
    if (is_same && (failure->was_refused != 0) == request.was_refused) return failure;
  }
  if (count_ < entries_.size()) {
    entries_[count_] = record_file.append(blank);
    if (entries_[count_] != nullptr) return entries_[count_++];
  }
  // The latest failure is the one that ends a program, so it takes the last place.
  record_file.set_flag(record::kNotesLost);
  if (count_ == 0) return nullptr;
  *entries_[count_ - 1] = blank;
  return entries_[count_ - 1];
}

void FailureLog::add(Thread& thread, const FailedRequest& request) {
  if (request.was_refused) record_file.set_flag(record::kRefused);
  const std::uint64_t retried_bytes = std::exchange(thread.retried_bytes, 0);
  if (retried_bytes != 0 && request.bytes - retried_bytes < kMostRoundingBytes) return;

  const Locked locked(lock_);
  record::Failure* const failure = entry_for(request);
  if (failure == nullptr) return;
  // Listing the holders visits every site, so a loop that keeps failing does it ever more rarely.
  const auto count = static_cast<std::uint64_t>(failure->count) + 1;
  if (count <= 64 || std::has_single_bit(count)) describe(*failure, request);
  failure->last_ns = clock_ns();
  store(failure->count, static_cast<std::int64_t>(count));
}

}  // namespace peakmark::probe

#include "probe/ledger/heap_ledger.hpp"

namespace peakmark::probe {
namespace {

constexpr int kChangesBeforeLeases = 32;

void take_back_credit(Thread& thread, record::Level& level) {
  std::int64_t& credit = thread.counters->credit_bytes;
  if (load(credit) != record::kNoLease) change_level(level, -exchange(credit, record::kNoLease));
}

}  // namespace

std::int64_t HeapLedger::begin_shared_change(Thread& thread, std::int64_t bytes) {
  record::Level& level = record_file.header().heap;
  lock_.lock();
  take_back_credit(thread, level);
  if (level.held_bytes + bytes > level.phase_peak_bytes) revoke_leases(level);
  return level.peak_bytes;
}

void HeapLedger::end_shared_change(Thread& thread, std::int64_t bytes) {
  record::Level& level = record_file.header().heap;
  if (level.held_bytes + bytes > level.phase_peak_bytes) changes_since_peak_ = 0;
  change_level(level, bytes);
  if (changes_since_peak_ < kChangesBeforeLeases) {
    ++changes_since_peak_;
  } else {
    grant_lease(thread, level);
  }
  lock_.unlock();
}

void HeapLedger::grant_lease(Thread& thread, record::Level& level) {
  const std::int64_t headroom = level.phase_peak_bytes - level.held_bytes;
  const std::int64_t credit = std::min(headroom, record::kMaxCreditBytes) / 2;
  level.held_bytes += credit;
  level.interval_peak_bytes = std::max(level.interval_peak_bytes, level.held_bytes);
  thread.lease_epoch = level.peak_bytes;
  store(thread.counters->credit_bytes, credit);
  if (thread.is_lease_holder) return;
  thread.is_lease_holder = true;
  thread.next_lease_holder = lease_holders_;
  lease_holders_ = &thread;
}

void HeapLedger::revoke_leases(record::Level& level) {
  for (; lease_holders_ != nullptr; lease_holders_ = lease_holders_->next_lease_holder) {
    take_back_credit(*lease_holders_, level);
    lease_holders_->is_lease_holder = false;
  }
}

std::int64_t HeapLedger::live_bytes() {
  record::Level& level = record_file.header().heap;
  const Locked locked(lock_);
  revoke_leases(level);
  return level.held_bytes;
}

Stretch HeapLedger::end_stretch() {
  record::Level& level = record_file.header().heap;
  const Locked locked(lock_);
  revoke_leases(level);
  return probe::end_stretch(level);
}

}  // namespace peakmark::probe

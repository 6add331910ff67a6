#include "probe/ledger/heap_ledger.hpp"

namespace peakmark::probe {

constexpr int kChangesBeforeLeases = 32;

void HeapLedger::take_back_credit(Thread& thread) {
  std::int64_t& credit = thread.counters->credit_bytes;
  if (load(credit) != record::kNoLease) change_level(*level_, -exchange(credit, record::kNoLease));
}

std::int64_t HeapLedger::begin_shared_change(Thread& thread, std::int64_t bytes) {
  lock.lock();
  take_back_credit(thread);
  if (level_->held_bytes + bytes > level_->phase_peak_bytes) revoke_leases();
  return level_->peak_bytes;
}

void HeapLedger::end_shared_change(Thread& thread, std::int64_t bytes) {
  if (level_->held_bytes + bytes > level_->phase_peak_bytes) changes_since_peak_ = 0;
  change_level(*level_, bytes);
  if (changes_since_peak_ < kChangesBeforeLeases) {
    ++changes_since_peak_;
  } else {
    grant_lease(thread);
  }
  lock.unlock();
}

void HeapLedger::grant_lease(Thread& thread) {
  const std::int64_t headroom = level_->phase_peak_bytes - level_->held_bytes;
  const std::int64_t credit = std::min(headroom, record::kMaxCreditBytes) / 2;
  level_->held_bytes += credit;
  level_->interval_peak_bytes = std::max(level_->interval_peak_bytes, level_->held_bytes);
  thread.lease_epoch = level_->peak_bytes;
  store(thread.counters->credit_bytes, credit);
  if (thread.is_lease_holder) return;
  thread.is_lease_holder = true;
  thread.next_lease_holder = lease_holders_;
  lease_holders_ = &thread;
}

void HeapLedger::revoke_leases() {
  for (; lease_holders_ != nullptr; lease_holders_ = lease_holders_->next_lease_holder) {
    take_back_credit(*lease_holders_);
    lease_holders_->is_lease_holder = false;
  }
}

std::int64_t HeapLedger::live_bytes() {
  const Locked locked(lock);
  revoke_leases();
  return level_->held_bytes;
}

}  // namespace peakmark::probe

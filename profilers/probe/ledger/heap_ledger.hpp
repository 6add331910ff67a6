#pragma once

#include <cstdint>

#include "probe/base/lock.hpp"
#include "probe/ledger/level.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/linking/glibc_only.hpp"

namespace peakmark::probe {

/// The exact peak of live bytes across threads, without a shared write at every call.
///
/// A thread holds a lease of credit, with the invariant live + all credit <= the phase's peak. So
/// spending credit cannot set a peak, and a free only adds credit. A thread that runs out takes the
/// lock and a share of the headroom. When there is none, every lease is revoked, which makes the
/// count exact, and none is granted until the peak has stood for a while.
class HeapLedger {
 public:
  void start(record::Level& level) { level_ = &level; }

  /// Applies one change in live bytes. `update_sites` gets the peak just before it: the epoch.
  template <class UpdateSites>
  [[gnu::always_inline]] void change(Thread& thread, std::int64_t bytes, UpdateSites update_sites) {
    if (try_change<set_level>(thread, bytes, update_sites)) return;
    update_sites(begin_shared_change(thread, bytes));
    end_shared_change(thread, bytes);
  }

  /// The same, but if that needs the lock, it does nothing and returns false. A caller that knows
  /// the direction saves a branch by giving raise_level or lower_level.
  template <auto SetLevel, class UpdateSites>
  [[gnu::always_inline]] bool try_change(Thread& thread, std::int64_t bytes,
                                         UpdateSites update_sites) {
    if (is_single_threaded()) [[likely]] {
      record::Level& level = *level_;
      update_sites(level.peak_bytes);
      SetLevel(level, level.held_bytes + bytes);
      return true;
    }
    std::int64_t& credit = thread.counters->credit_bytes;
    const std::int64_t before = load(credit);
    const std::int64_t after = before - bytes;
    if (after < 0 || after > record::kMaxCreditBytes || !replace_if(credit, before, after))
        [[unlikely]] {
      return false;
    }
    update_sites(thread.lease_epoch);
    return true;
  }

  [[nodiscard]] std::int64_t live_bytes();
  /// Makes the level exact. The caller holds the lock.
  void revoke_leases();

  alignas(64) Lock lock;

 private:
  /// Takes the lock, and returns the epoch.
  std::int64_t begin_shared_change(Thread& thread, std::int64_t bytes);
  void end_shared_change(Thread& thread, std::int64_t bytes);
  void grant_lease(Thread& thread);
  void take_back_credit(Thread& thread);

  record::Level* level_ = nullptr;
  Thread* lease_holders_ = nullptr;
  int changes_since_peak_ = 0;
};

}  // namespace peakmark::probe

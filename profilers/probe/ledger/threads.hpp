#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <cstdint>

#include "probe/base/slots.hpp"
#include "probe/base/sparse_array.hpp"
#include "probe/ledger/thread_names.hpp"
#include "probe/python/python_stack.hpp"
#include "probe/stacks/stack_cache.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// What the probe keeps for one thread.
struct Thread {
  record::Thread* counters = nullptr;
  std::int64_t lease_epoch = 0;  ///< The peak when its lease began. No peak is set under a lease.
  Unwinder* unwinder = nullptr;  ///< Null without stacks.
  SparseArray<record::Tally*> tallies;  ///< By site, once they are no longer small.
  std::uint64_t last_block = 0;         ///< The mark of what its last heap call gave it, or 0.
  std::uint32_t name = 0;               ///< Another thread may change it.
  StackCache stack_cache;
  GrowingArray<record::SmallTallies*> small_tallies;
  Slots<record::Tallies> spare_tallies;
  /// A failure of about this size is the C++ library trying again, and is already recorded.
  std::uint64_t retried_bytes = 0;
  pid_t id = 0;
  pthread_t handle{};
  bool is_lease_holder = false;
  Thread* next_lease_holder = nullptr;
  Thread* next = nullptr;
  PythonStack* python = nullptr;  ///< Null until it has run Python.
  // For LoopLedger.
  std::uint32_t loop_thread = 0;  ///< 0 unless it runs the loop.
  bool is_timed = false;
  // For WaitingLine.
  std::uint32_t calling_node = 0;
  Thread* earlier_caller = nullptr;
};

/// Every Thread there has been. A thread may allocate after its last destructor, so nothing runs
/// when it ends: a later thread finds that it is gone, and carries on with its counters.
class ThreadList {
 public:
  /// For the calling thread. Returns null when out of memory.
  Thread* claim();

  /// Before and after the kernel is told. `known` spares the search for `handle`.
  void expect_name();
  void rename(Thread* known, pthread_t handle, std::string_view name);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Thread* thread = load(first_); thread != nullptr; thread = thread->next) {
      visit(*thread);
    }
  }

 private:
  Thread* find_abandoned();
  Thread* add();

  Lock lock_;
  Thread* first_ = nullptr;
  Thread* cursor_ = nullptr;
  ThreadNames names_;
};

}  // namespace peakmark::probe

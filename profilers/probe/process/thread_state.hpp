// Where a thread is, as a hook or a signal handler finds it.
#pragma once

#include <cstdint>

#include "probe/base/shared_word.hpp"

namespace peakmark::probe {

struct Thread;

struct ThreadLocal {
  static constexpr std::uint32_t kNew = UINT32_MAX;
  /// The ledger may be half changed, and a lock held. Signals wait.
  static constexpr std::uint32_t kInsideProbe = UINT32_MAX - 1;
  /// The ledger is whole, so a signal's handler may use it. The allocator's calls to itself pass
  /// by.
  static constexpr std::uint32_t kInsideAllocator = UINT32_MAX - 2;
  /// A signal could not wait for the probe. Its handler's calls are lost, and the record says so.
  static constexpr std::uint32_t kBrokenInto = UINT32_MAX - 3;

  std::uint32_t key = kNew;      ///< One of the above, or else `own_key`.
  std::uint32_t own_key = kNew;  ///< That of the process which `thread` belongs to.
  Thread* thread = nullptr;
  std::uint64_t waiting_signals = 0;  ///< Blocked until the thread leaves the probe.
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadLocal thread_local_state;

constexpr bool is_inside_hook(std::uint32_t key) {
  return key >= ThreadLocal::kBrokenInto && key != ThreadLocal::kNew;
}

/// Returns the key before.
[[gnu::always_inline]] inline std::uint32_t set_key(std::uint32_t key) {
  const std::uint32_t before = thread_local_state.key;
  keep_order();
  thread_local_state.key = key;
  keep_order();
  return before;
}

[[gnu::always_inline]] inline bool are_signals_waiting() {
  return thread_local_state.waiting_signals != 0;
}

/// It does nothing while the thread is still inside the probe.
[[gnu::cold]] void release_signals();

[[gnu::always_inline]] inline void leave_probe(std::uint32_t key) {
  set_key(key);
  if (are_signals_waiting()) [[unlikely]]
    release_signals();
}

}  // namespace peakmark::probe

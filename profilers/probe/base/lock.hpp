#pragma once

#include <linux/futex.h>

#include <mutex>

#include "probe/base/shared_word.hpp"
#include "probe/base/system_call.hpp"

namespace peakmark::probe {

/// For sections of a few instructions. A forked child resets every lock, and a signal waits until
/// the probe has let go (see thread_state.hpp), so neither can wait for itself.
class Lock {
 public:
  void lock() {
    if (!replace_if(state_, kFree, kHeld)) [[unlikely]]
      wait_for_turn();
  }
  void unlock() {
    if (exchange(state_, kFree) == kAwaited) [[unlikely]]
      wake_one();
  }

 private:
  static constexpr int kFree = 0;
  static constexpr int kHeld = 1;
  static constexpr int kAwaited = 2;

  [[gnu::noinline]] void wait_for_turn() {
    constexpr int kSpins = 8;
    for (int attempt = 1; attempt <= kSpins; ++attempt) {
      // Staying away lets the holder run many sections from its own cache.
      for (int i = 0; i < 16 * attempt; ++i) relax();
      if (load(state_) == kFree && replace_if(state_, kFree, kHeld)) return;
    }
    // The holder has lost its core, and a thousand threads that polled would keep it off.
    // A seccomp filter that comes meanwhile may forbid the holder to wake anyone.
    constexpr timespec kLongestWait{.tv_sec = 1};
    while (exchange(state_, kAwaited) != kFree) {
      system_call(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kAwaited, &kLongestWait);
    }
  }

  [[gnu::noinline]] void wake_one() { system_call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1); }

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    keep_order();
#endif
  }

  int state_ = kFree;
};

using Locked = std::lock_guard<Lock>;

}  // namespace peakmark::probe

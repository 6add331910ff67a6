#pragma once

#include "device/table.hpp"

namespace peakmark::device::cuda {

/// Not a pthread mutex: before glibc 2.34, waiting for one would load libpthread into the program.
class Turns {
 public:
  /// Returns false if the turn before has lasted too long.
  bool take() {
    if (!probe::replace_if(state_, kFree, kTaken) && !wait()) return false;
    probe::store(since_ns_, probe::clock_ns());
    return true;
  }

  void end() {
    probe::store(since_ns_, 0);
    if (probe::exchange(state_, kFree) == kAwaited) {
      probe::system_call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
    }
  }

 private:
  static constexpr int kFree = 0;
  static constexpr int kTaken = 1;
  static constexpr int kAwaited = 2;

  bool wait() {
    constexpr std::int64_t kLongestNs = 100'000'000;
    while (probe::exchange(state_, kAwaited) != kFree) {
      const std::int64_t seen_ns = probe::load(since_ns_);
      const timespec left{.tv_nsec = kLongestNs - (seen_ns != 0 ? probe::clock_ns() - seen_ns : 0)};
      if (left.tv_nsec > 0) {
        probe::system_call(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kAwaited, &left);
      } else if (probe::load(since_ns_) == seen_ns) {
        return false;
      }
    }
    return true;
  }

  int state_ = kFree;
  std::int64_t since_ns_ = 0;  ///< 0 between turns.
};

inline constinit Turns turns;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_in_turn = false;

/// Lets one thread at a time call the driver and then the ledger, so that both see one order and
/// reach the same peak. A free can wait for a kernel that waits for another thread, so the others
/// go ahead once a turn has lasted a tenth of a second.
template <class Call, class Body>
auto in_turn(Call call, Body body) {
  if (is_in_turn) return call();
  const bool is_exclusive = turns.take();
  is_in_turn = true;
  const auto result = body();
  is_in_turn = false;
  if (is_exclusive) turns.end();
  return result;
}

}  // namespace peakmark::device::cuda

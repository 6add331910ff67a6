#pragma once

#include "device/table.hpp"

namespace peakmark::device::cuda {

struct Turns {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  std::int64_t since_ns = 0;  ///< 0 between turns.

  /// Returns false if the turn before has lasted too long.
  bool wait() {
    constexpr std::int64_t kSecondNs = 1'000'000'000;
    while (true) {
      const std::int64_t seen_ns = probe::load(since_ns);
      const std::int64_t end_ns = (seen_ns != 0 ? seen_ns : probe::clock_ns()) + kSecondNs / 10;
      const timespec end{.tv_sec = end_ns / kSecondNs, .tv_nsec = end_ns % kSecondNs};
      if (pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &end) == 0) return true;
      if (seen_ns != 0 && probe::load(since_ns) == seen_ns) return false;
    }
  }
};

inline constinit Turns turns;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_in_turn = false;

/// Lets one thread at a time call the driver and then the ledger, so that both see one order and
/// reach the same peak. A free can wait for a kernel that waits for another thread, so the others
/// go ahead once a turn has lasted a tenth of a second.
template <class Call, class Body>
auto in_turn(Call call, Body body) {
  if (is_in_turn) return call();
  const bool is_exclusive = pthread_mutex_trylock(&turns.mutex) == 0 || turns.wait();
  if (is_exclusive) probe::store(turns.since_ns, probe::clock_ns());
  is_in_turn = true;
  const auto result = body();
  is_in_turn = false;
  if (!is_exclusive) return result;
  probe::store(turns.since_ns, 0);
  pthread_mutex_unlock(&turns.mutex);
  return result;
}

}  // namespace peakmark::device::cuda

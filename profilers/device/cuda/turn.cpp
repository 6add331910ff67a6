#include "device/cuda/turn.hpp"

namespace peakmark::device::cuda {
namespace {

constexpr std::int64_t kSecondNs = 1'000'000'000;
constexpr std::int64_t kPatienceNs = kSecondNs / 10;

struct Queue {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  std::int64_t since_ns = 0;  ///< 0 between turns.
};

constinit Queue queue;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_open = false;

[[gnu::constructor]] void at_load() { reset_in_children<queue>(); }

bool wait_for_turn() {
  while (true) {
    const std::int64_t since_ns = probe::load(queue.since_ns);
    const std::int64_t end_ns = (since_ns != 0 ? since_ns : probe::clock_ns()) + kPatienceNs;
    const timespec end{.tv_sec = end_ns / kSecondNs, .tv_nsec = end_ns % kSecondNs};
    if (pthread_mutex_clocklock(&queue.mutex, CLOCK_MONOTONIC, &end) == 0) return true;
    if (since_ns != 0 && probe::load(queue.since_ns) == since_ns) return false;
  }
}

}  // namespace

Turn::Turn() : is_exclusive_(pthread_mutex_trylock(&queue.mutex) == 0 || wait_for_turn()) {
  if (is_exclusive_) probe::store(queue.since_ns, probe::clock_ns());
  is_open = true;
}

Turn::~Turn() {
  is_open = false;
  if (!is_exclusive_) return;
  probe::store(queue.since_ns, 0);
  pthread_mutex_unlock(&queue.mutex);
}

bool Turn::is_open_in_this_thread() { return is_open; }

}  // namespace peakmark::device::cuda

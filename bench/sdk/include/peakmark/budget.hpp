// Bounds the bytes that a program has in flight. Needs no library.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "size.hpp"

namespace peakmark {

/// A request that could never fit, however long it waited.
class MemoryLimitExceeded : public std::runtime_error {
 public:
  MemoryLimitExceeded(std::uint64_t required_bytes, std::uint64_t limit_bytes)
      : std::runtime_error("Memory limit exceeded: " + spell(required_bytes) +
                           " is required at once, but the limit is " + spell(limit_bytes) +
                           ". Raise the limit, or work in smaller pieces."),
        required_bytes_(required_bytes),
        limit_bytes_(limit_bytes) {}

  [[nodiscard]] std::uint64_t required_bytes() const noexcept { return required_bytes_; }
  [[nodiscard]] std::uint64_t limit_bytes() const noexcept { return limit_bytes_; }

 private:
  static std::string spell(std::uint64_t bytes) {
    std::string exact = std::to_string(bytes) + " bytes";
    if (bytes < 1024 || bytes > kMaxSizeBytes) return exact;
    return format_size(static_cast<std::int64_t>(bytes)) + " (" + exact + ")";
  }

  std::uint64_t required_bytes_;
  std::uint64_t limit_bytes_;
};

/// Lends bytes up to a limit, first come first served, to any number of threads. It only counts:
/// take a lease before allocating, and keep it until the memory is freed.
class ByteLimiter {
  struct State;

 public:
  /// Gives its bytes back on destruction. It may move between threads and outlive its limiter.
  class [[nodiscard]] Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept : state_(std::move(other.state_)), bytes_(other.bytes_) {}
    Lease& operator=(Lease&& other) noexcept {
      Lease previous(std::move(other));
      state_.swap(previous.state_);
      std::swap(bytes_, previous.bytes_);
      return *this;
    }
    ~Lease() { release(); }

    [[nodiscard]] std::uint64_t bytes() const noexcept { return state_ ? bytes_ : 0; }

    void release() noexcept {
      const std::shared_ptr<State> state = std::move(state_);
      if (!state) return;
      Lock lock(state->mutex);
      state->leased_bytes -= bytes_;
      serve(state, lock);
    }

   private:
    friend ByteLimiter;
    Lease(std::shared_ptr<State> state, std::uint64_t bytes)
        : state_(std::move(state)), bytes_(bytes) {}

    std::shared_ptr<State> state_;
    std::uint64_t bytes_ = 0;
  };

  /// A limit of 0 is off: every request is granted at once, and still counted.
  explicit ByteLimiter(std::uint64_t limit_bytes) : state_(std::make_shared<State>()) {
    state_->limit_bytes = limit_bytes;
  }
  ByteLimiter(const ByteLimiter&) = delete;
  ByteLimiter& operator=(const ByteLimiter&) = delete;

  /// Throws MemoryLimitExceeded if `bytes` is above the limit. So does every form of acquire.
  void require_fits(std::uint64_t bytes) const {
    if (bytes > state_->capacity_bytes()) throw MemoryLimitExceeded(bytes, limit_bytes());
  }

  /// Waits for as long as it takes.
  Lease acquire(std::uint64_t bytes) { return *wait(bytes, std::nullopt); }

  /// Never waits, and never overtakes a request that does.
  [[nodiscard]] std::optional<Lease> try_acquire(std::uint64_t bytes) {
    require_fits(bytes);
    const Lock lock(state_->mutex);
    if (!state_->waiting.empty() || !state_->take(bytes)) return std::nullopt;
    return Lease(state_, bytes);
  }

  /// Gives up its place in the queue after `timeout`.
  [[nodiscard]] std::optional<Lease> try_acquire_for(std::uint64_t bytes,
                                                     std::chrono::duration<double> timeout) {
    // duration::max() is a common way to say for ever, and would overflow the clock.
    constexpr std::chrono::duration<double> kLongest = std::chrono::years(100);
    return wait(bytes, Clock::now() + std::chrono::ceil<Clock::duration>(
                                          std::clamp(timeout, -kLongest, kLongest)));
  }

  /// Queues the request and returns. Callbacks run one at a time, in order and never nested, on a
  /// thread that is calling the limiter or releasing a lease, perhaps this one before it returns.
  /// A callback may release and request bytes, but must not throw or wait for this limiter.
  void acquire_async(std::uint64_t bytes, std::function<void(Lease)> on_granted) {
    require_fits(bytes);
    if (!on_granted) throw std::invalid_argument("ByteLimiter::acquire_async needs a callback.");
    std::list<Request> request;
    request.push_back({bytes, nullptr, std::move(on_granted)});
    const std::shared_ptr<State> state = state_;  // The callback may destroy the limiter.
    Lock lock(state->mutex);
    state->waiting.splice(state->waiting.end(), request);
    serve(state, lock);
  }

  [[nodiscard]] std::uint64_t limit_bytes() const noexcept { return state_->limit_bytes; }

  struct Usage {
    std::uint64_t leased_bytes;
    std::uint64_t peak_leased_bytes;
    std::size_t waiting_requests;
  };

  [[nodiscard]] Usage usage() const {
    const Lock lock(state_->mutex);
    return {state_->leased_bytes, state_->peak_leased_bytes, state_->waiting.size()};
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  struct Sleeper {
    std::condition_variable wake;
    bool granted = false;
  };

  /// Has either a sleeper or a callback.
  struct Request {
    std::uint64_t bytes;
    Sleeper* sleeper;
    std::function<void(Lease)> on_granted;
  };

  /// Whenever the mutex is free, the first waiting request does not fit.
  struct State {
    std::mutex mutex;
    std::uint64_t limit_bytes = 0;
    std::uint64_t leased_bytes = 0;
    std::uint64_t peak_leased_bytes = 0;
    std::list<Request> waiting;
    std::list<Request> due_callbacks;  // Their bytes are already leased.
    std::thread::id calling_thread;    // The one that is running callbacks, if any.

    [[nodiscard]] std::uint64_t capacity_bytes() const {
      return limit_bytes == 0 ? std::numeric_limits<std::uint64_t>::max() : limit_bytes;
    }

    bool take(std::uint64_t bytes) {
      if (bytes > capacity_bytes() - leased_bytes) return false;
      leased_bytes += bytes;
      peak_leased_bytes = std::max(peak_leased_bytes, leased_bytes);
      return true;
    }
  };

  std::optional<Lease> wait(std::uint64_t bytes, std::optional<Clock::time_point> deadline) {
    require_fits(bytes);
    const std::shared_ptr<State> state = state_;
    Lock lock(state->mutex);
    if (state->waiting.empty() && state->take(bytes)) return Lease(state, bytes);
    if (!deadline && state->calling_thread == std::this_thread::get_id()) {
      throw std::logic_error("A ByteLimiter callback must not wait. Use acquire_async there.");
    }

    Sleeper sleeper;
    const auto place = state->waiting.insert(state->waiting.end(), Request{bytes, &sleeper, {}});
    const auto is_granted = [&] { return sleeper.granted; };
    if (!deadline) {
      sleeper.wake.wait(lock, is_granted);
    } else if (!sleeper.wake.wait_until(lock, *deadline, is_granted)) {
      state->waiting.erase(place);
      serve(state, lock);  // Those behind may fit.
      return std::nullopt;
    }
    return Lease(state, bytes);
  }

  /// Grants what fits, in order. Allocates nothing, since destructors call it.
  static void serve(const std::shared_ptr<State>& state, Lock& lock) noexcept {
    std::list<Request>& waiting = state->waiting;
    while (!waiting.empty() && state->take(waiting.front().bytes)) {
      if (Sleeper* const sleeper = waiting.front().sleeper) {
        sleeper->granted = true;
        sleeper->wake.notify_one();
        waiting.pop_front();
      } else {
        state->due_callbacks.splice(state->due_callbacks.end(), waiting, waiting.begin());
      }
    }

    // A callback that releases its lease comes back here, and leaves the rest to this loop.
    if (state->calling_thread != std::thread::id()) return;
    state->calling_thread = std::this_thread::get_id();
    while (!state->due_callbacks.empty()) {
      std::list<Request> due;
      due.splice(due.end(), state->due_callbacks, state->due_callbacks.begin());
      lock.unlock();
      due.front().on_granted(Lease(state, due.front().bytes));
      due.clear();  // Its captures may hold leases, so this too needs the mutex free.
      lock.lock();
    }
    state->calling_thread = {};
  }

  std::shared_ptr<State> state_;
};

}  // namespace peakmark

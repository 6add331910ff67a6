#pragma once

#include <cstdint>

namespace peakmark::probe {

/// Addresses that are known to be readable.
struct Window {
  std::uintptr_t begin = 0;
  std::uintptr_t bytes = 0;

  [[nodiscard]] bool covers(std::uintptr_t from, std::uintptr_t to) const {
    return from - begin <= bytes && to - begin <= bytes;
  }
};

/// What one thread's unwinder may read: an unwind table can be wrong, and lead anywhere. The
/// thread's own stack is learnt once. Any other, such as a coroutine's, may be gone by the next
/// walk, so the kernel is asked about each of its pages each time.
class ReadableStack {
 public:
  /// For the calling thread.
  void start();

  /// For a walk that begins at an address which is in use.
  [[gnu::always_inline]] Window window_at(std::uintptr_t address) {
    return is_own(address) ? own_ : learn(address);
  }
  /// Where to go on when `window` does not cover these addresses. Empty if they cannot be read.
  [[nodiscard]] Window window_for(std::uintptr_t from, std::uintptr_t to, Window window) const;

  /// The thread's own stack stays mapped, so it may be read again later.
  [[nodiscard]] bool is_own(std::uintptr_t address) const {
    return address - own_.begin < own_.bytes;
  }
  [[nodiscard]] Window own() const { return own_; }

 private:
  Window learn(std::uintptr_t address);

  Window own_;
  std::uintptr_t lowest_ = 0;  ///< No address below this is on the thread's own stack.
  bool is_first_thread_ = false;
};

}  // namespace peakmark::probe

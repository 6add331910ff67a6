#pragma once

#include <cstddef>
#include <new>

#include "probe/base/lock.hpp"

namespace peakmark::probe {

/// The probe's private memory: zeroed, resident, and never given back, so that a reader without a
/// lock never meets a freed page.
class Arena {
 public:
  /// Aligned to a cache line. Returns null when the system has no more.
  void* take(std::size_t bytes);

  template <class T>
  T* make() {
    void* const memory = take(sizeof(T));
    return memory == nullptr ? nullptr : new (memory) T();
  }

 private:
  Lock lock_;
  std::byte* next_ = nullptr;
  std::size_t left_bytes_ = 0;
  std::size_t total_bytes_ = 0;
};

inline constinit Arena arena;

/// Zeroed memory for a table of which only about `touched_bytes` will be used. Null on failure.
void* map_sparse(std::size_t bytes, std::size_t touched_bytes);

}  // namespace peakmark::probe

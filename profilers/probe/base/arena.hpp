#pragma once

#include <array>
#include <cstddef>
#include <new>

#include "probe/base/lock.hpp"

namespace peakmark::probe {

/// The probe's private memory: zeroed, resident, and never unmapped, so that a reader without a
/// lock never meets a freed page.
class Arena {
 public:
  /// Aligned to a cache line. Returns null when the system has no more.
  void* take(std::size_t bytes);

  /// Lets a later `take` have an outgrown table. A reader without a lock may then find anything
  /// there, so this is not for tables of pointers that other threads follow.
  void recycle(void* memory, std::size_t bytes);

  template <class T>
  T* make() {
    void* const memory = take(sizeof(T));
    return memory == nullptr ? nullptr : new (memory) T();
  }

 private:
  /// The start of a stretch that is free, and otherwise zero.
  struct Spare {
    std::size_t bytes;
    Spare* next;
  };

  void add_spare(void* memory, std::size_t bytes);
  void* take_spare(std::size_t bytes);

  Lock lock_;
  /// By the highest bit of their size.
  std::array<Spare*, 64> spares_{};
  std::size_t total_bytes_ = 0;
};

extern constinit Arena& arena;

/// Zeroed memory for a table of which only about `touched_bytes` will be used. Null on failure.
void* map_sparse(std::size_t bytes, std::size_t touched_bytes);

}  // namespace peakmark::probe

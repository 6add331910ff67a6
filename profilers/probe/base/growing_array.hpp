#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "probe/base/arena.hpp"

namespace peakmark::probe {

/// An array in the arena whose unset items read as zero. One thread at a time writes it; any may
/// read, because an outgrown copy stays valid.
template <class T>
class GrowingArray {
 public:
  [[nodiscard]] T operator[](std::size_t index) const {
    return index < load(capacity_) ? within(index) : T{};
  }
  /// For an index below the capacity.
  [[nodiscard]] T within(std::size_t index) const { return load(items_)[index]; }

  /// A power of two, or 0.
  [[nodiscard]] std::size_t capacity() const { return load(capacity_); }

  /// Makes sure that setting the item will succeed. Returns false when out of memory.
  bool reserve(std::size_t index) {
    if (index < capacity_) return true;
    const std::size_t capacity = std::max<std::size_t>(std::bit_ceil(index + 1), 32);
    auto* const items = static_cast<T*>(arena.take(capacity * sizeof(T[1])));
    if (items == nullptr) return false;
    std::copy_n(items_, capacity_, items);
    store(items_, items);
    store(capacity_, capacity);
    return true;
  }

  void set(std::size_t index, T item) { store(items_[index], item); }

 private:
  T* items_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace peakmark::probe

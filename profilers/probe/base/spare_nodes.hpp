// Lets std::map work without the program's heap.
#pragma once

#include <cstddef>

namespace peakmark::probe {

/// Tree nodes set aside before a change, since the tree cannot be told that there are none.
template <std::size_t NodeBytes>
struct SpareNodes {
  static constexpr std::size_t kNodeBytes = NodeBytes;
  void* first = nullptr;
  std::size_t count = 0;

  void put(void* node) {
    *static_cast<void**>(node) = first;
    first = node;
    ++count;
  }
  void* take() {
    void* const node = first;
    first = *static_cast<void**>(node);
    --count;
    return node;
  }
};

template <class T, class Spare>
struct NodeAllocator {
  using value_type = T;

  explicit NodeAllocator(Spare* nodes) : spare(nodes) {}
  template <class Other>
  NodeAllocator(const NodeAllocator<Other, Spare>& other) : spare(other.spare) {}

  T* allocate(std::size_t /*count*/) {
    static_assert(sizeof(T) <= Spare::kNodeBytes);
    return static_cast<T*>(spare->take());
  }
  void deallocate(T* node, std::size_t /*count*/) { spare->put(node); }
  bool operator==(const NodeAllocator&) const = default;

  Spare* spare;
};

}  // namespace peakmark::probe

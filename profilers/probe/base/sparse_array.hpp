#pragma once

#include <array>
#include <cstddef>

#include "probe/base/growing_array.hpp"

namespace peakmark::probe {

/// Like GrowingArray, but it takes memory only near the items that are set.
template <class T>
class SparseArray {
 public:
  [[nodiscard, gnu::always_inline]] T operator[](std::size_t index) const {
    const Chunk* const chunk = chunks_[index / kPerChunk];
    return chunk == nullptr ? T{} : load((*chunk)[index % kPerChunk]);
  }

  /// Makes sure that setting the item will succeed. Returns false when out of memory.
  bool reserve(std::size_t index) {
    const std::size_t at = index / kPerChunk;
    if (chunks_[at] == nullptr && chunks_.reserve(at)) chunks_.set(at, arena.make<Chunk>());
    return chunks_[at] != nullptr;
  }

  void set(std::size_t index, T item) {
    store((*chunks_[index / kPerChunk])[index % kPerChunk], item);
  }

 private:
  static constexpr std::size_t kPerChunk = 32;
  using Chunk = std::array<T, kPerChunk>;

  GrowingArray<Chunk*> chunks_;
};

}  // namespace peakmark::probe

#pragma once

#include <array>
#include <cstddef>

#include "probe/base/growing_array.hpp"

namespace peakmark::probe {

/// Like GrowingArray, but past its first items, which take one load less, it has memory only near
/// those that are set.
template <class T>
class SparseArray {
 public:
  [[nodiscard, gnu::always_inline]] T operator[](std::size_t index) const {
    if (index < first_.capacity()) [[likely]]
      return first_.within(index);
    const Chunk* const chunk = chunks_[index / kPerChunk];
    return chunk == nullptr ? T{} : load((*chunk)[index % kPerChunk]);
  }

  /// Makes sure that setting the item will succeed. Returns false when out of memory.
  bool reserve(std::size_t index) {
    if (index < kFirstCount) return first_.reserve(index);
    const std::size_t at = index / kPerChunk;
    if (chunks_[at] == nullptr && chunks_.reserve(at)) chunks_.set(at, arena.make<Chunk>());
    return chunks_[at] != nullptr;
  }

  void set(std::size_t index, T item) {
    if (index < kFirstCount) return first_.set(index, item);
    store((*chunks_[index / kPerChunk])[index % kPerChunk], item);
  }

 private:
  static constexpr std::size_t kFirstCount = 4096;
  static constexpr std::size_t kPerChunk = 32;
  using Chunk = std::array<T, kPerChunk>;

  GrowingArray<T> first_;
  GrowingArray<Chunk*> chunks_;
};

}  // namespace peakmark::probe

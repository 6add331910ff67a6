#pragma once

#include "probe/base/arena.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

/// A new entry that is all zeros. If the record is full, one that the reader cannot see still keeps
/// the next call from trying again. Null when out of memory.
template <class Chunk>
Chunk* add_chunk() {
  static constexpr Chunk kBlank{};
  Chunk* const chunk = record_file.append(kBlank);
  return chunk != nullptr ? chunk : arena.make<Chunk>();
}

/// Hands out the items of entries that have several, in order. One thread at a time uses it.
template <class Chunk>
class Slots {
 public:
  /// Null when out of memory.
  auto* take() {
    if (chunk_ == nullptr || taken_ == chunk_->of.size()) {
      chunk_ = add_chunk<Chunk>();
      taken_ = 0;
    }
    return chunk_ == nullptr ? nullptr : &chunk_->of[taken_++];
  }

 private:
  Chunk* chunk_ = nullptr;
  std::size_t taken_ = 0;
};

}  // namespace peakmark::probe

#pragma once

#include <cstddef>
#include <cstdint>

#include "probe/base/hash_index.hpp"

namespace peakmark::probe {

/// A HashIndex that starts afresh when it is full, for keys of which most never come again. It
/// grows only if most of what it is given is what it had dropped.
class HashCache {
 public:
  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const { return index_.find(hash); }

  void insert(std::uint64_t hash, std::uint32_t value, bool was_dropped = false) {
    if (was_dropped) ++dropped_count_;
    if (index_.count() >= kFirstCount << doublings_) {
      if (dropped_count_ > index_.count() / 4 * 3) {
        ++doublings_;
      } else {
        clear();
      }
    }
    if (index_.reserve()) index_.insert(hash, value);
  }

  void clear() {
    index_.clear();
    dropped_count_ = 0;
  }

 private:
  static constexpr std::size_t kFirstCount = 24'000;

  HashIndex index_;
  std::size_t dropped_count_ = 0;
  unsigned doublings_ = 0;
};

}  // namespace peakmark::probe

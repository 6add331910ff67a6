// The most recently used decoded chunks of one array, in memory, shared by threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

#include "chunk_store.hpp"
#include "lru.hpp"

namespace peakmark::chunks {

/// Never holds more than its capacity plus 256 KiB, bookkeeping included.
class ChunkCache {
 public:
  ChunkCache(std::uint64_t chunk_bytes, std::uint64_t capacity_bytes)
      : chunk_bytes_(chunk_bytes),
        lru_(std::min(capacity_bytes / chunk_bytes,
                      (capacity_bytes + kAllowanceBytes) / (chunk_bytes + Slots::kBytesPerSlot))) {}

  /// On a miss, load(decoded) fills a chunk and says whether it is stored. Then calls
  /// use(decoded, is_stored). `spare` holds the chunk if the cache has no room for it.
  template <typename Load, typename Use>
  void read(std::uint64_t chunk, Bytes spare, const Load& load, const Use& use) {
    const auto load_entry = [&](Entry& entry) {
      ++misses_;
      if (!entry.buffer) entry.buffer.emplace(chunk_bytes_);
      entry.is_stored = load(entry.buffer->bytes());
    };
    const auto use_entry = [&](const Entry& entry) { use(entry.buffer->bytes(), entry.is_stored); };
    if (lru_.read(chunk, load_entry, use_entry)) return;
    ++misses_;
    use(spare, load(spare));
  }

  [[nodiscard]] std::uint64_t hits() const { return lru_.hits(); }
  [[nodiscard]] std::uint64_t misses() const { return misses_; }

 private:
  struct Entry {
    std::optional<Buffer> buffer;
    bool is_stored = false;
  };
  using Slots = Lru<Entry>;

  /// Lets a cache of 32 MiB hold 32 chunks of 1 MiB, not 31.
  static constexpr std::uint64_t kAllowanceBytes = 256 * 1024;

  std::uint64_t chunk_bytes_;
  Slots lru_;
  std::atomic<std::uint64_t> misses_ = 0;
};

}  // namespace peakmark::chunks

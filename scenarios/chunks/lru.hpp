// A fixed number of slots for the most recently used chunks, shared by threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>

namespace peakmark::chunks {

/// A slot's `Contents` start empty, and pass from an evicted chunk to the next. A chunk in use is
/// not evicted, and threads that want the same chunk share one load.
template <typename Contents>
class Lru {
  struct Slot {
    Contents contents{};
    std::uint64_t chunk = 0;
    std::atomic<int> pins = 0;
    std::mutex loading;
    bool is_loaded = false;
  };

 public:
  /// A node in the list and one in the tree.
  static constexpr std::uint64_t kBytesPerSlot = sizeof(Slot) + 8 * sizeof(void*);

  explicit Lru(std::uint64_t slots) : max_slots_(slots) {}

  /// Calls load(contents) unless a slot holds the chunk, and then use(contents). Returns false, and
  /// calls neither, if every slot is in use. An exception leaves the slot in use for good.
  template <typename Load, typename Use>
  [[nodiscard]] bool read(std::uint64_t chunk, const Load& load, const Use& use) {
    Slot* const slot = pin(chunk);
    if (slot == nullptr) return false;
    if (const std::lock_guard lock(slot->loading); slot->is_loaded) {
      ++hits_;
    } else {
      load(slot->contents);
      slot->is_loaded = true;
    }
    use(slot->contents);
    --slot->pins;
    return true;
  }

  [[nodiscard]] std::uint64_t hits() const { return hits_; }

 private:
  Slot* pin(std::uint64_t chunk) {
    if (max_slots_ == 0) return nullptr;
    const std::lock_guard lock(mutex_);
    auto slot = slots_.end();
    if (const auto found = by_chunk_.find(chunk); found != by_chunk_.end()) {
      slot = found->second;
    } else {
      if (slots_.size() < max_slots_) {
        slot = slots_.emplace(slots_.end());
      } else {
        slot = std::ranges::find_if(slots_, [](const Slot& old) { return old.pins == 0; });
        if (slot == slots_.end()) return nullptr;
        by_chunk_.erase(slot->chunk);
      }
      slot->chunk = chunk;
      slot->is_loaded = false;
      by_chunk_.emplace(chunk, slot);
    }
    slots_.splice(slots_.end(), slots_, slot);
    ++slot->pins;
    return &*slot;
  }

  std::uint64_t max_slots_;
  std::mutex mutex_;
  std::list<Slot> slots_;  // The least recently used first.
  /// A tree, because a hash table needs both its old and its new buckets while it grows.
  std::map<std::uint64_t, typename std::list<Slot>::iterator> by_chunk_;
  std::atomic<std::uint64_t> hits_ = 0;
};

}  // namespace peakmark::chunks

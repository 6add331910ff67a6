#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "probe/base/arena.hpp"

namespace peakmark::probe {

/// Folds a value into a hash. Keys are compared by hash alone: among a million, the chance that any
/// two are taken for one is about 3 in 100 million.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  const __uint128_t product = static_cast<__uint128_t>(hash ^ value) * 0x9fb2'1c65'1e98'df25;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

constexpr std::uint64_t mix_text(std::uint64_t hash, std::string_view text) {
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter));
  return hash;
}

inline constexpr std::uint64_t kHashSeed = 0x7c8e'd5a3'41b9'6f07;

/// Maps hashes to numbers other than zero. Finding takes no lock; the caller locks the rest.
class HashIndex {
 public:
  /// Returns 0 if it is not there.
  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const {
    const std::size_t mask = load(mask_);
    const Slot* const slots = load(slots_);
    // Bounded, because a mask read just before the table grew covers only a part of it.
    for (std::size_t step = 0; step < mask; ++step) {
      const Slot& slot = slots[(hash + step) & mask];
      const std::uint32_t value = load(slot.value);
      if (value == 0) return 0;
      // The slot may have been cleared and given to this hash since the value was read.
      if (slot.hash() == hash) return load(slot.value) == value ? value : 0;
    }
    return 0;
  }

  /// Returns false when out of memory.
  bool reserve() {
    // A small table is kept nearly empty: every collision is a mispredicted branch in a hook. A
    // large one is let fill up, since a miss of the processor's cache then costs more.
    const std::size_t eighths = mask_ < 8 << 10 ? 2 : mask_ < 128 << 10 ? 6 : 7;
    return count_ < mask_ / 8 * eighths || grow();
  }

  /// Call `reserve` first.
  void insert(std::uint64_t hash, std::uint32_t value) {
    place(slots_, mask_, hash, value);
    ++count_;
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  void clear() {
    for (std::size_t i = 0; slots_ != nullptr && i <= mask_; ++i) store(slots_[i].value, 0);
    count_ = 0;
  }

 private:
  /// The hash is in halves, so that a slot has no padding. The value is written last.
  struct Slot {
    std::uint32_t hash_low;
    std::uint32_t hash_high;
    std::uint32_t value;

    [[nodiscard]] std::uint64_t hash() const {
      return std::uint64_t{load(hash_high)} << 32 | load(hash_low);
    }
  };

  static void place(Slot* slots, std::size_t mask, std::uint64_t hash, std::uint32_t value) {
    std::size_t index = hash & mask;
    while (slots[index].value != 0) index = (index + 1) & mask;
    store(slots[index].hash_low, static_cast<std::uint32_t>(hash));
    store(slots[index].hash_high, static_cast<std::uint32_t>(hash >> 32));
    store(slots[index].value, value);
  }

  [[gnu::noinline]] bool grow() {
    const std::size_t mask = mask_ == 0 ? 255 : 2 * mask_ + 1;
    auto* const slots = static_cast<Slot*>(arena.take((mask + 1) * sizeof(Slot)));
    if (slots == nullptr) return false;
    for (std::size_t i = 0; slots_ != nullptr && i <= mask_; ++i) {
      if (slots_[i].value != 0) place(slots, mask, slots_[i].hash(), slots_[i].value);
    }
    Slot* const outgrown = exchange(slots_, slots);
    // A reader that is still there can only miss, and a miss is checked again under the lock.
    arena.recycle(outgrown, (exchange(mask_, mask) + 1) * sizeof(Slot));
    return true;
  }

  Slot* slots_ = nullptr;
  std::size_t mask_ = 0;
  std::size_t count_ = 0;
};

}  // namespace peakmark::probe

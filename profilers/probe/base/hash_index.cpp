#include "probe/base/hash_index.hpp"

#include "probe/base/arena.hpp"

namespace peakmark::probe {

void HashIndex::place(Slot* slots, std::size_t mask, std::uint64_t hash, std::uint32_t value) {
  std::size_t index = hash & mask;
  while (slots[index].value != 0) index = (index + 1) & mask;
  store(slots[index].hash_low, static_cast<std::uint32_t>(hash));
  store(slots[index].hash_high, static_cast<std::uint32_t>(hash >> 32));
  store(slots[index].value, value);
}

bool HashIndex::make_room() {
  // A small table is kept nearly empty: every collision is a mispredicted branch in a hook.
  constexpr std::size_t kSmallSlots = 16 << 10;
  if (count_ < (mask_ < kSmallSlots ? mask_ / 8 : mask_ / 2)) return true;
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

void HashIndex::insert(std::uint64_t hash, std::uint32_t value) {
  place(slots_, mask_, hash, value);
  ++count_;
}

void HashIndex::clear() {
  for (std::size_t i = 0; slots_ != nullptr && i <= mask_; ++i) store(slots_[i].value, 0);
  count_ = 0;
}

}  // namespace peakmark::probe

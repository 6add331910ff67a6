#include "probe/stacks/stack_cache.hpp"

#include <algorithm>

#include "probe/base/arena.hpp"
#include "probe/base/hash_index.hpp"

namespace peakmark::probe {
namespace {

// The tables take 256 bytes for each set, and grow fourfold. A thread earns them by its misses, so
// that a thousand quiet threads have none.
constexpr std::size_t kFirstSets = 256;
constexpr std::size_t kOffsetsPerSet = 32;
constexpr std::size_t kMissesPerSet = 8;

template <class T>
T* make_array(std::size_t count) {
  return static_cast<T*>(arena.take(count * sizeof(T)));
}

}  // namespace

record::Tally* StackCache::guess_again(const HookFrame* frame, std::uint64_t salt) {
  ShapePair& pair = shapes_[shape_index(frame)];
  record::Tally* const tally = find_by(pair[1], frame, salt);
  if (tally != nullptr) std::swap(pair[0], pair[1]);
  return tally;
}

void StackCache::forget() {
  if (known_ != nullptr) std::fill_n(shapes_, set_count(), ShapePair{});
  offset_count_ = 0;
}

/// Returns whether there are tables.
bool StackCache::grow_if_due() {
  const bool has_tables = known_ != nullptr;
  const std::size_t sets = has_tables ? 4 * set_count() : kFirstSets;
  if (sets * kWays > 1U << kMostBits || ++misses_ < kMissesPerSet * sets) return has_tables;
  misses_ = 0;
  auto* const shapes = make_array<ShapePair>(sets);
  auto* const known = make_array<Known>(sets * kWays);
  auto* const offsets = make_array<std::uint32_t>(sets * kOffsetsPerSet);
  if (shapes == nullptr || known == nullptr || offsets == nullptr) return has_tables;
  if (has_tables) {
    arena.recycle(shapes_, set_count() * sizeof(ShapePair));
    arena.recycle(known_, set_count() * kWays * sizeof(Known));
    arena.recycle(offsets_, set_count() * kOffsetsPerSet * sizeof *offsets_);
  }
  shapes_ = shapes;
  known_ = known;
  offsets_ = offsets;
  offset_count_ = 0;
  set_mask_ = sets - 1;
  known_mask_ = sets * kWays - 1;
  return true;
}

const StackCache::Shape& StackCache::shape_of(const HookFrame* frame, const Unwinder& unwinder) {
  if (offset_count_ + kMostWords > set_count() * kOffsetsPerSet) forget();
  std::uint32_t* const offsets = offsets_ + offset_count_;
  std::size_t count = 0;
  std::uint64_t seed = kHashSeed;
  const auto add = [&](const Word* word) {
    offsets[count] = static_cast<std::uint32_t>(word - reinterpret_cast<const Word*>(frame));
    seed = mix(seed, offsets[count++]);
  };
  unwinder.for_each_deciding_word(frame, add);
  while (count % kWordsAtOnce != 0) add(&frame->return_address);

  ShapePair& pair = shapes_[shape_index(frame)];
  for (const Shape& known : pair) {
    if (known.frame == frame && known.seed == seed) return known;
  }
  offset_count_ += count;
  pair = {Shape{frame, seed, offsets, offsets + count}, pair[0]};
  return pair[0];
}

void StackCache::learn(const HookFrame* frame, std::uint64_t salt, const Unwinder& unwinder,
                       record::Tally& tally) {
  if (!grow_if_due() || !unwinder.is_on_thread_stack(frame)) return;
  const std::uint64_t hash = hash_of(shape_of(frame, unwinder), frame, salt);
  const std::size_t home = home_of(hash);
  std::size_t spare = home ^ (hash >> 32) % kWays;  // Any will do, if none is empty.
  for (std::size_t way = 0; way < kWays; ++way) {
    if (known_[home ^ way].hash == hash) return;
    if (known_[home ^ way].tally == nullptr) spare = home ^ way;
  }
  known_[spare] = known_[home];
  known_[home] = {hash, &tally};
}

}  // namespace peakmark::probe

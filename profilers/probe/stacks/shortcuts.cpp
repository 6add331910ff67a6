#include "probe/stacks/shortcuts.hpp"

#include <algorithm>

#include "probe/base/arena.hpp"

namespace peakmark::probe {
namespace {

// The tables take 256 bytes for each set, and grow fourfold. A thread earns them by its misses, so
// that a thousand quiet threads have none.
constexpr unsigned kFirstBits = 8;
constexpr unsigned kMostBits = 12;
constexpr std::size_t kOffsetsPerSet = 32;
constexpr std::size_t kMissesPerSet = 8;

template <class T>
T* make_array(std::size_t count) {
  return static_cast<T*>(arena.take(count * sizeof(T)));
}

template <class Set, class Item>
void put_first(Set& set, const Item& item) {
  std::copy_backward(set.begin(), set.end() - 1, set.end());
  set[0] = item;
}

}  // namespace

void Shortcuts::forget() {
  if (shapes_ != nullptr) std::fill_n(shapes_, set_count(), ShapePair{});
  offset_count_ = 0;
}

/// Returns whether there are tables.
bool Shortcuts::grow_if_due() {
  const unsigned bits = shapes_ == nullptr ? kFirstBits : 64 - shift_ + 2;
  const std::size_t sets = std::size_t{1} << bits;
  if (bits > kMostBits || ++misses_ < kMissesPerSet * sets) return shapes_ != nullptr;
  misses_ = 0;
  auto* const shapes = make_array<ShapePair>(sets);
  auto* const known = make_array<KnownSet>(sets);
  auto* const offsets = make_array<std::uint32_t>(sets * kOffsetsPerSet);
  if (shapes == nullptr || known == nullptr || offsets == nullptr) return shapes_ != nullptr;
  if (shapes_ != nullptr) {
    arena.recycle(shapes_, set_count() * sizeof(ShapePair));
    arena.recycle(known_, set_count() * sizeof(KnownSet));
    arena.recycle(offsets_, set_count() * kOffsetsPerSet * sizeof *offsets_);
  }
  shapes_ = shapes;
  known_ = known;
  offsets_ = offsets;
  offset_count_ = 0;
  shift_ = 64 - bits;
  return true;
}

const Shortcuts::Shape& Shortcuts::shape_of(const HookFrame* frame, const Unwinder& unwinder) {
  if (offset_count_ + kMostWords > set_count() * kOffsetsPerSet) forget();
  std::uint32_t* const offsets = offsets_ + offset_count_;
  Shape shape{.frame = frame, .seed = kHashSeed, .offsets = offsets, .count = 0};
  const auto add = [&](const Word* word) {
    offsets[shape.count] = static_cast<std::uint32_t>(word - reinterpret_cast<const Word*>(frame));
    shape.seed += (offsets[shape.count] + 1) * kFactors[shape.count];
    ++shape.count;
  };
  unwinder.for_each_deciding_word(frame, add);
  while (shape.count % kWordsAtOnce != 0) add(&frame->return_address);
  shape.seed = mix(kHashSeed, shape.seed);

  ShapePair& pair = shapes_[shape_index(frame)];
  for (const Shape& known : pair) {
    if (known.frame == frame && known.seed == shape.seed) return known;
  }
  offset_count_ += shape.count;
  put_first(pair, shape);
  return pair[0];
}

void Shortcuts::learn(const HookFrame* frame, std::uint64_t salt, const Unwinder& unwinder,
                      std::uint32_t site) {
  if (!grow_if_due() || !unwinder.is_on_thread_stack()) return;
  const std::uint64_t hash = hash_of(shape_of(frame, unwinder), salt);
  KnownSet& set = known_[known_index(hash)];
  if (std::ranges::count(set, hash, &Known::hash) == 0) put_first(set, Known{hash, site});
}

}  // namespace peakmark::probe

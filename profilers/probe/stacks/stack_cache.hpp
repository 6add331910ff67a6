#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "probe/stacks/unwinder.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Recognises one thread's stacks without unwinding them.
///
/// Unwinding is a chain of dependent loads and unpredictable branches, but its result is settled by
/// a few words of the stack: the return addresses, and some saved frame pointers. Calls from one
/// instruction at one depth nearly always have those words at the same offsets: their shape. So it
/// hashes the words at the last shape's offsets, and looks the hash up. A wrong guess only misses,
/// since every hash that is kept covers all that a true unwinding read.
class StackCache {
 public:
  /// Gives the thread's tally for the stack, or null. `salt` must change whenever code is unloaded.
  /// It is added to a word, so it must be a hash: a step of 1 could cancel a changed address.
  [[nodiscard, gnu::always_inline]] record::Tally* guess(const HookFrame* frame,
                                                         std::uint64_t salt) const {
    return find_by(shapes_[shape_index(frame)][0], frame, salt);
  }
  /// The same by the other shape, which comes first from now on if it is right.
  [[nodiscard]] record::Tally* guess_again(const HookFrame* frame, std::uint64_t salt);

  /// Remembers the stack that `unwinder` has just walked.
  void learn(const HookFrame* frame, std::uint64_t salt, const Unwinder& unwinder,
             record::Tally& tally);
  /// For a new thread, whose stack is elsewhere.
  void forget();

 private:
  using Word = std::uintptr_t;
  static constexpr std::size_t kWordsAtOnce = 4;
  static constexpr std::size_t kMostWords = 3 * Unwinder::kMaxFrames + 2 * kWordsAtOnce;
  static constexpr unsigned kMostBits = 14;  ///< Of the number of stacks kept.
  static constexpr std::size_t kWays = 4;
  static constexpr std::uint64_t kEvenFactor = 0x4c40'b3ad'3503'affd;
  static constexpr std::uint64_t kOddFactor = 0xebb7'9176'5df7'76a3;
  static constexpr std::uint64_t kPairFactor = 0xf5c9'e239'3d34'bb13;

  struct Shape {
    const HookFrame* frame;
    std::uint64_t seed;            ///< A hash of the offsets.
    const std::uint32_t* offsets;  ///< In words from the frame; padded to kWordsAtOnce.
    const std::uint32_t* offsets_end;
  };
  struct Known {
    std::uint64_t hash;
    record::Tally* tally;
  };
  /// The latest to be right is first.
  using ShapePair = std::array<Shape, 2>;

  [[nodiscard, gnu::always_inline]] static std::uint64_t hash_of(const Shape& shape,
                                                                 const HookFrame* frame,
                                                                 std::uint64_t salt) {
    const auto* const words = reinterpret_cast<const Word*>(frame);
    // Four polynomials, so that their multiplications overlap. More factors would spill registers.
    std::array<std::uint64_t, kWordsAtOnce> lanes{shape.seed, salt};
    const std::uint32_t* offsets = shape.offsets;
    do {
      lanes[0] = (lanes[0] + words[offsets[0]]) * kEvenFactor;
      lanes[1] = (lanes[1] + words[offsets[1]]) * kOddFactor;
      lanes[2] = (lanes[2] + words[offsets[2]]) * kEvenFactor;
      lanes[3] = (lanes[3] + words[offsets[3]]) * kOddFactor;
      offsets += kWordsAtOnce;
    } while (offsets != shape.offsets_end);
    return (lanes[0] + lanes[1]) * kPairFactor + lanes[2] + lanes[3];
  }

  [[nodiscard, gnu::always_inline]] record::Tally* find_by(const Shape& shape,
                                                           const HookFrame* frame,
                                                           std::uint64_t salt) const {
    // Offsets from another depth could reach past the top of the stack.
    if (shape.frame != frame) [[unlikely]]
      return nullptr;
    const std::uint64_t hash = hash_of(shape, frame, salt);
    const std::size_t home = home_of(hash);
#pragma GCC unroll 4
    for (std::size_t way = 0; way < kWays; ++way) {
      if (known_[home ^ way].hash == hash) [[likely]]
        return known_[home ^ way].tally;
    }
    return nullptr;
  }

  [[nodiscard]] std::size_t shape_index(const HookFrame* frame) const {
    const Word call = (reinterpret_cast<Word>(frame) << 24) + frame->return_address;
    return call * kEvenFactor >> (64 - kMostBits) & set_mask_;
  }
  /// Where a stack is most likely to be. It may also be elsewhere in that cache line.
  [[nodiscard]] std::size_t home_of(std::uint64_t hash) const {
    return hash >> (64 - kMostBits) & known_mask_;
  }
  [[nodiscard]] std::size_t set_count() const { return set_mask_ + 1; }

  bool grow_if_due();
  const Shape& shape_of(const HookFrame* frame, const Unwinder& unwinder);

  /// Stands in until there are tables, and matches no frame.
  static inline constinit ShapePair no_shapes{};

  ShapePair* shapes_ = &no_shapes;
  Known* known_ = nullptr;
  std::uint32_t set_mask_ = 0;
  std::uint32_t known_mask_ = 0;
  std::uint32_t* offsets_ = nullptr;
  std::size_t offset_count_ = 0;
  std::size_t misses_ = 0;  ///< Since the tables last grew.
};

}  // namespace peakmark::probe

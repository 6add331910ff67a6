#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "probe/base/hash_index.hpp"
#include "probe/stacks/unwinder.hpp"

namespace peakmark::probe {

/// Recognises one thread's stacks without unwinding them.
///
/// Unwinding is a chain of dependent loads and unpredictable branches, but its result is settled by
/// a few words of the stack: the return addresses, and some saved frame pointers. Calls from one
/// instruction at one depth nearly always have those words at the same offsets: their shape. So it
/// hashes the words at the last shape's offsets, and looks the hash up. A wrong guess only misses,
/// since every hash that is kept covers all that a true unwinding read.
class Shortcuts {
 public:
  /// Gives the site, or 0. `salt` must change whenever code is unloaded.
  [[gnu::always_inline]] std::uint32_t find(const HookFrame* frame, std::uint64_t salt) const {
    if (shapes_ == nullptr) [[unlikely]]
      return 0;
    for (const Shape& shape : shapes_[shape_index(frame)]) {
      // Offsets from another depth could reach past the top of the stack.
      if (shape.frame != frame) [[unlikely]]
        continue;
      const std::uint64_t hash = hash_of(shape, salt);
      for (const Known& known : known_[known_index(hash)]) {
        if (known.hash == hash) [[likely]]
          return known.site;
      }
    }
    return 0;
  }

  /// Remembers the stack that `unwinder` has just walked.
  void learn(const HookFrame* frame, std::uint64_t salt, const Unwinder& unwinder,
             std::uint32_t site);
  /// For a new thread, whose stack is elsewhere.
  void forget();

 private:
  using Word = std::uintptr_t;
  static constexpr std::size_t kWordsAtOnce = 4;
  static constexpr std::size_t kMostWords = 3 * Unwinder::kMaxFrames + 2 * kWordsAtOnce;

  struct Shape {
    const HookFrame* frame;
    std::uint64_t seed;            ///< A hash of the offsets.
    const std::uint32_t* offsets;  ///< In words from the frame.
    std::size_t count;             ///< A multiple of kWordsAtOnce.
  };
  struct Known {
    std::uint64_t hash;
    std::uint32_t site;
  };
  /// The latest is first.
  using ShapePair = std::array<Shape, 2>;
  using KnownSet = std::array<Known, 4>;

  static constexpr std::array<std::uint64_t, kMostWords> kFactors = [] {
    std::array<std::uint64_t, kMostWords> factors{};
    for (std::size_t i = 0; i < factors.size(); ++i) factors[i] = mix(mix(kHashSeed, i), i) | 1;
    return factors;
  }();

  [[nodiscard, gnu::always_inline]] static std::uint64_t hash_of(const Shape& shape,
                                                                 std::uint64_t salt) {
    const auto* const words = reinterpret_cast<const Word*>(shape.frame);
    const auto term = [&](std::size_t i) { return words[shape.offsets[i]] * kFactors[i]; };
    std::uint64_t hash = shape.seed + salt;
    std::size_t i = 0;
    do {
      hash += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
      i += kWordsAtOnce;
    } while (i != shape.count);
    return hash;
  }

  [[nodiscard]] std::size_t shape_index(const HookFrame* frame) const {
    return (frame->return_address * kFactors[0] + reinterpret_cast<Word>(frame) * kFactors[1]) >>
           shift_;
  }
  [[nodiscard]] std::size_t known_index(std::uint64_t hash) const { return hash >> shift_; }
  [[nodiscard]] std::size_t set_count() const { return std::size_t{1} << (64 - shift_); }

  bool grow_if_due();
  const Shape& shape_of(const HookFrame* frame, const Unwinder& unwinder);

  ShapePair* shapes_ = nullptr;
  KnownSet* known_ = nullptr;
  unsigned shift_ = 64;
  std::uint32_t* offsets_ = nullptr;
  std::size_t offset_count_ = 0;
  std::size_t misses_ = 0;  ///< Since the tables last grew.
};

}  // namespace peakmark::probe

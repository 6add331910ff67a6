#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

namespace peakmark::constants {

/// The sizes of a model's constants, which repeat `pattern` until there are `count`.
struct Layout {
  std::vector<std::uint64_t> pattern;
  std::uint64_t count = 1;
  std::uint64_t alignment = 1;  ///< Of each in the file.

  [[nodiscard]] std::uint64_t largest() const {
    return std::ranges::max(std::span(pattern).first(std::min(count, pattern.size())));
  }
  /// A double, which cannot wrap around.
  [[nodiscard]] double total() const {
    double bytes = 0;
    for (std::uint64_t i = 0; i < pattern.size(); ++i) {
      const std::uint64_t uses = count / pattern.size() + (i < count % pattern.size() ? 1 : 0);
      bytes += static_cast<double>(uses) * static_cast<double>(pattern[i]);
    }
    return bytes;
  }
};

/// A hundred sizes from 128 B to 100 MiB, most of them small. The first six are one of each.
inline std::vector<std::uint64_t> mixed_pattern() {
  struct Share {
    std::uint64_t bytes;
    int count;
  };
  constexpr auto kShares = std::to_array<Share>(
      {{128, 40}, {1 << 10, 30}, {256 << 10, 15}, {1 << 20, 10}, {10 << 20, 4}, {100 << 20, 1}});
  std::vector<std::uint64_t> pattern;
  for (int round = 0; round < kShares.front().count; ++round) {
    for (const Share& share : kShares) {
      if (round < share.count) pattern.push_back(share.bytes);
    }
  }
  return pattern;
}

/// The constants are overlapping views of one block of random bytes, so that the model takes little
/// more than its largest constant, and the rest of the memory is the writer's.
class Model : public Layout {
 public:
  explicit Model(const Layout& layout) : Layout(layout), bytes_(largest() + kDistinctViews) {
    constexpr std::uint64_t kBitInEachByte = 0x0101010101010101;
    std::mt19937_64 random(1);
    for (std::size_t offset = 0; offset < bytes_.size(); offset += sizeof(std::uint64_t)) {
      const std::uint64_t word = random() | kBitInEachByte;
      std::memcpy(&bytes_[offset], &word, std::min(sizeof word, bytes_.size() - offset));
    }
  }

  /// It differs from its neighbours, and has no zero byte, so it cannot pass for padding.
  [[nodiscard]] std::span<const std::byte> constant(std::uint64_t index) const {
    return std::span(bytes_).subspan(index % kDistinctViews, pattern[index % pattern.size()]);
  }

 private:
  static constexpr std::uint64_t kDistinctViews = 4093;
  std::vector<std::byte> bytes_;
};

}  // namespace peakmark::constants

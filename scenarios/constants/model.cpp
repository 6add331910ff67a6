#include "model.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <utility>

namespace peakmark::constants {
namespace {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = kKiB * kKiB;
constexpr std::uint64_t kDistinctViews = 4093;

}  // namespace

std::uint64_t Sizes::largest() const {
  const auto used = std::span(pattern).first(std::min<std::uint64_t>(count, pattern.size()));
  return used.empty() ? 0 : std::ranges::max(used);
}

double Sizes::total() const {
  double bytes = 0;
  for (std::uint64_t i = 0; i < pattern.size(); ++i) {
    const std::uint64_t uses = count / pattern.size() + (i < count % pattern.size() ? 1 : 0);
    bytes += static_cast<double>(uses) * static_cast<double>(pattern[i]);
  }
  return bytes;
}

std::vector<std::uint64_t> mixed_pattern() {
  struct Share {
    std::uint64_t bytes;
    int count;
  };
  constexpr auto kShares = std::to_array<Share>(
      {{128, 40}, {kKiB, 30}, {256 * kKiB, 15}, {kMiB, 10}, {10 * kMiB, 4}, {100 * kMiB, 1}});
  std::vector<std::uint64_t> pattern;
  for (int round = 0; round < kShares.front().count; ++round) {
    for (const Share& share : kShares) {
      if (round < share.count) pattern.push_back(share.bytes);
    }
  }
  return pattern;
}

Model::Model(Sizes sizes) : sizes_(std::move(sizes)), bytes_(sizes_.largest() + kDistinctViews) {
  constexpr std::uint64_t kBitInEachByte = 0x0101010101010101;
  std::mt19937_64 random(1);
  for (std::size_t offset = 0; offset < bytes_.size(); offset += sizeof(std::uint64_t)) {
    const std::uint64_t word = random() | kBitInEachByte;
    std::memcpy(&bytes_[offset], &word, std::min(sizeof word, bytes_.size() - offset));
  }
}

std::span<const std::byte> Model::constant(std::uint64_t index) const {
  return std::span(bytes_).subspan(index % kDistinctViews, sizes_[index]);
}

}  // namespace peakmark::constants

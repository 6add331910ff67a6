// The sizes of CIFAR-100, and how a dataset is cut into chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace peakmark::dataset {

using Bytes = std::span<std::byte>;

inline constexpr std::uint64_t kSide = 32;
inline constexpr std::uint64_t kChannels = 3;
inline constexpr std::uint64_t kImageBytes = kSide * kSide * kChannels;
/// The coarse label and the fine one.
inline constexpr std::uint64_t kLabelBytes = 2;

struct Shape {
  std::uint64_t images = 0;
  std::uint64_t chunk_images = 0;

  [[nodiscard]] std::uint64_t chunk_bytes() const { return chunk_images * kImageBytes; }
  [[nodiscard]] std::uint64_t chunk_count() const { return (images - 1) / chunk_images + 1; }
};

}  // namespace peakmark::dataset

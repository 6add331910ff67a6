// The sizes of CIFAR-100, and how a library in C or C++ writes a dataset and reads it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/file.hpp"

namespace peakmark::dataset {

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

using Counters = std::map<std::string, double>;

class Reader {
 public:
  virtual ~Reader() = default;

  /// All of them, as data loaders keep them.
  [[nodiscard]] virtual std::vector<std::byte> read_labels() = 0;
  /// `indices` rise. Calls that overlap give different values of `thread`.
  virtual void read(std::span<const std::uint32_t> indices, Bytes pixels, std::size_t thread) = 0;
  /// Only those that the library can tell.
  [[nodiscard]] virtual Counters counters() const { return {}; }
};

struct ReadOptions {
  std::uint64_t threads = 1;
  std::uint64_t cache_bytes = 0;
  std::uint64_t storage_cache_bytes = 0;
  fs::path storage_cache_folder;
};

/// As Images::read.
using ImageSource = std::function<void(std::uint64_t first, Bytes pixels, Bytes labels)>;

struct Format {
  void (*write)(const fs::path& path, const Shape& shape, const ImageSource& source);
  std::unique_ptr<Reader> (*open)(const fs::path& path, const Shape& shape,
                                  const ReadOptions& options);
  std::string (*version)() = nullptr;
};

}  // namespace peakmark::dataset

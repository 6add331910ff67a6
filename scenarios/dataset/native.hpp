// The native library: a folder with the uncompressed Zarr v3 arrays `images` and `labels`, read
// a whole chunk at a time through a cache in memory and one on disk.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>

#include "chunks/chunk_cache.hpp"
#include "reader.hpp"

namespace peakmark::dataset {

using chunks::ChunkStore;

/// Dots in the keys, since slashes would make three folders for each chunk.
inline chunks::Array new_array(const fs::path& folder, const chunks::Grid& grid) {
  fs::create_directories(folder);
  chunks::Array array{.folder = folder, .grid = grid, .key_separator = '.'};
  write_metadata(array);
  return array;
}

/// The second level: recently used chunks in one file on local disk. It starts empty, never grows
/// past its capacity, and leaves no file behind. Threads may share it.
class StorageCache {
 public:
  StorageCache(const fs::path& path, std::uint64_t slots)
      : file_(File::create(path)), offsets_(slots) {
    fs::remove(path);
  }

  /// Fills `bytes` from the file, or else through `load`, whose result it then keeps.
  void read(std::uint64_t chunk, Bytes bytes, const auto& load) {
    bool is_filled = false;
    const auto keep = [&](std::optional<off_t>& offset) {
      load();
      is_filled = true;
      if (!offset) offset = file_bytes_.fetch_add(std::ssize(bytes));
      if (!transfer_all(pwrite, file_.descriptor(), bytes, *offset)) file_.fail("write");
    };
    const auto fetch = [&](const std::optional<off_t>& offset) {
      if (is_filled) return;
      if (!transfer_all(pread, file_.descriptor(), bytes, *offset)) file_.fail("read");
    };
    if (!offsets_.read(chunk, keep, fetch)) load();
  }

  [[nodiscard]] std::uint64_t hits() const { return offsets_.hits(); }

 private:
  File file_;
  chunks::Lru<std::optional<off_t>> offsets_;
  std::atomic<off_t> file_bytes_ = 0;
};

class NativeReader final : public Reader {
 public:
  NativeReader(const fs::path& folder, const ReadOptions& options)
      : images_(chunks::read_metadata(folder / "images")),
        labels_(chunks::read_metadata(folder / "labels")),
        cache_(images_.grid().chunk_bytes(), options.cache_bytes),
        storage_cache_(options.storage_cache_folder / "storage-cache",
                       options.storage_cache_bytes / images_.grid().chunk_bytes()) {
    while (spares_.size() < options.threads) spares_.emplace_back(images_.grid().chunk_bytes());
  }

  std::vector<std::byte> read_labels() override {
    std::vector<std::byte> labels(labels_.grid().chunk_bytes());
    labels_.read(0, labels, {});
    return labels;
  }

  void read(std::span<const std::uint32_t> indices, Bytes pixels, std::size_t thread) override {
    const std::uint64_t chunk_images = images_.grid().chunk_shape[0];
    for (std::size_t i = 0; i < indices.size();) {
      const std::uint64_t chunk = indices[i] / chunk_images;
      const auto load = [&](Bytes bytes) {
        storage_cache_.read(chunk, bytes, [&] { images_.read(chunk, bytes, {}); });
        return true;
      };
      const auto take_images = [&](Bytes bytes, bool /*is_stored*/) {
        for (; i < indices.size() && indices[i] / chunk_images == chunk; ++i) {
          std::memcpy(&pixels[i * kImageBytes], &bytes[indices[i] % chunk_images * kImageBytes],
                      kImageBytes);
        }
      };
      cache_.read(chunk, spares_[thread].bytes(), load, take_images);
    }
  }

  [[nodiscard]] Counters counters() const override {
    return {{"cache_hits", cache_.hits()},
            {"storage_cache_hits", storage_cache_.hits()},
            {"chunks_read", cache_.misses() - storage_cache_.hits()}};
  }

 private:
  ChunkStore images_;
  ChunkStore labels_;
  chunks::ChunkCache cache_;
  StorageCache storage_cache_;
  /// One for each thread, for when the cache has no room.
  std::vector<chunks::Buffer> spares_;
};

inline void write_native(const fs::path& folder, const Shape& shape, const ImageSource& source) {
  const ChunkStore image_store(
      new_array(folder / "images", {.rank = 4,
                                    .shape = {shape.images, kSide, kSide, kChannels},
                                    .chunk_shape = {shape.chunk_images, kSide, kSide, kChannels}}));
  std::vector<std::byte> pixels(shape.chunk_bytes());
  std::vector<std::byte> labels(shape.images * kLabelBytes);
  for (std::uint64_t first = 0; first < shape.images; first += shape.chunk_images) {
    const std::uint64_t bytes = std::min(shape.chunk_images, shape.images - first) * kImageBytes;
    source(first, Bytes(pixels).first(bytes), Bytes(labels).subspan(first * kLabelBytes));
    image_store.fill(Bytes(pixels).subspan(bytes));
    image_store.write(first / shape.chunk_images, pixels, {});
  }
  const chunks::Index all_labels = {shape.images, kLabelBytes};
  ChunkStore(
      new_array(folder / "labels", {.rank = 2, .shape = all_labels, .chunk_shape = all_labels}))
      .write(0, labels, {});
}

inline std::unique_ptr<Reader> open_native(const fs::path& folder, const Shape& /*shape*/,
                                           const ReadOptions& options) {
  return std::make_unique<NativeReader>(folder, options);
}

inline constexpr Format kNative = {write_native, open_native};

}  // namespace peakmark::dataset

#include "native.hpp"

#include <algorithm>
#include <cstring>

#include "chunks/chunk_cache.hpp"
#include "storage_cache.hpp"

namespace peakmark::dataset {
namespace {

namespace fs = std::filesystem;
using chunks::ChunkStore;

/// Dots in the keys, since slashes would make three folders for each chunk.
chunks::Array new_array(const fs::path& folder, const chunks::Grid& grid) {
  fs::create_directories(folder);
  chunks::Array array{.folder = folder, .grid = grid, .key_separator = '.'};
  write_metadata(array);
  return array;
}

class NativeReader final : public Reader {
 public:
  NativeReader(const fs::path& folder, const NativeOptions& options)
      : images_(chunks::read_metadata(folder / "images")),
        labels_(chunks::read_metadata(folder / "labels")),
        cache_(images_.grid().chunk_bytes(), options.cache_bytes),
        storage_cache_(options.storage_cache_folder, images_.grid().chunk_bytes(),
                       options.storage_cache_bytes) {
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

}  // namespace

void write_native(const fs::path& folder, const Shape& shape, const Images& images) {
  const ChunkStore image_store(
      new_array(folder / "images", {.rank = 4,
                                    .shape = {shape.images, kSide, kSide, kChannels},
                                    .chunk_shape = {shape.chunk_images, kSide, kSide, kChannels}}));
  std::vector<std::byte> pixels(shape.chunk_bytes());
  std::vector<std::byte> labels(shape.images * kLabelBytes);
  for (std::uint64_t first = 0; first < shape.images; first += shape.chunk_images) {
    const std::uint64_t bytes = std::min(shape.chunk_images, shape.images - first) * kImageBytes;
    images.read(first, Bytes(pixels).first(bytes), Bytes(labels).subspan(first * kLabelBytes));
    image_store.fill(Bytes(pixels).subspan(bytes));
    image_store.write(first / shape.chunk_images, pixels, {});
  }
  const chunks::Index all_labels = {shape.images, kLabelBytes};
  ChunkStore(
      new_array(folder / "labels", {.rank = 2, .shape = all_labels, .chunk_shape = all_labels}))
      .write(0, labels, {});
}

std::unique_ptr<Reader> open_native(const fs::path& folder, const NativeOptions& options) {
  return std::make_unique<NativeReader>(folder, options);
}

}  // namespace peakmark::dataset

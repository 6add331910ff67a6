// The native library: a folder with the uncompressed Zarr v3 arrays `images` and `labels`, read
// a whole chunk at a time through a cache in memory and one on disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "images.hpp"
#include "reader.hpp"

namespace peakmark::dataset {

struct NativeOptions {
  std::uint64_t threads = 1;
  std::uint64_t cache_bytes = 0;
  std::uint64_t storage_cache_bytes = 0;
  std::filesystem::path storage_cache_folder;
};

void write_native(const std::filesystem::path& folder, const Shape& shape, const Images& images);

[[nodiscard]] std::unique_ptr<Reader> open_native(const std::filesystem::path& folder,
                                                  const NativeOptions& options);

}  // namespace peakmark::dataset

// HDF5, through its C API. It is in a module that is loaded on demand, because it brings dozens of
// shared libraries whose memory would otherwise be charged to the native reader too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "reader.hpp"

namespace peakmark::dataset {

struct Hdf5 {
  /// As Images::read.
  using Source = std::function<void(std::uint64_t first, Bytes pixels, Bytes labels)>;

  std::string (*version)();
  void (*write)(const std::filesystem::path& file, const Shape& shape, const Source& source);
  /// The reader suits one thread.
  std::unique_ptr<Reader> (*open)(const std::filesystem::path& file, const Shape& shape,
                                  std::uint64_t cache_bytes);
};

/// Skips the case if peakmark was built without HDF5, or HDF5 has gone since.
[[nodiscard]] const Hdf5& load_hdf5();

}  // namespace peakmark::dataset

extern "C" const peakmark::dataset::Hdf5 peakmark_dataset_hdf5;

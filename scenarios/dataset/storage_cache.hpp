// The second level of the native cache: recently used chunks in one file on local disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "chunks/lru.hpp"
#include "shape.hpp"

namespace peakmark::dataset {

/// Starts empty, never grows past its capacity, and leaves no file behind. Threads may share it.
class StorageCache {
 public:
  StorageCache(const std::filesystem::path& folder, std::uint64_t chunk_bytes,
               std::uint64_t capacity_bytes);
  ~StorageCache();
  StorageCache(const StorageCache&) = delete;
  StorageCache& operator=(const StorageCache&) = delete;

  /// Fills `bytes` from the file, or else through `load`, whose result it then keeps.
  void read(std::uint64_t chunk, Bytes bytes, const std::function<void()>& load);

  [[nodiscard]] std::uint64_t hits() const { return offsets_.hits(); }

 private:
  template <typename Call>
  void transfer(const Call& call, std::uint64_t offset, Bytes bytes) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
  chunks::Lru<std::optional<std::uint64_t>> offsets_;
  std::atomic<std::uint64_t> file_bytes_ = 0;
};

}  // namespace peakmark::dataset

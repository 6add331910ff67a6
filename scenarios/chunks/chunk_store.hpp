// Reads and writes an array's chunk files. It allocates no buffers: zstd too works in memory that
// the caller provides, so the caller can count all of it. Faults throw std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "common/file.hpp"
#include "metadata.hpp"

namespace peakmark::chunks {

/// Not zeroed, so its pages become resident only as they are used.
class Buffer {
 public:
  explicit Buffer(std::uint64_t size)
      : data_(std::make_unique_for_overwrite<std::byte[]>(size)), size_(size) {}

  [[nodiscard]] Bytes bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<std::byte[]> data_;
  std::uint64_t size_;
};

class ChunkStore {
 public:
  explicit ChunkStore(Array array);
  ~ChunkStore();
  ChunkStore(const ChunkStore&) = delete;
  ChunkStore& operator=(const ChunkStore&) = delete;

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] const Grid& grid() const { return array_.grid; }

  /// The workspace that `read` needs, and the one that suits both `read` and `write`.
  [[nodiscard]] std::uint64_t read_workspace_bytes() const;
  [[nodiscard]] std::uint64_t write_workspace_bytes() const;

  /// Returns false, and gives the fill value, for a chunk that has no file.
  bool read(std::uint64_t chunk, Bytes decoded, Bytes workspace) const;
  void write(std::uint64_t chunk, Bytes decoded, Bytes workspace) const;
  void fill(Bytes decoded) const;

 private:
  Array array_;
  /// Files are opened relative to this, so that a thread holds only a short key.
  int folder_descriptor_;
};

/// A generous estimate of the disk space that the array takes with every chunk stored.
[[nodiscard]] std::uint64_t disk_bytes_of(const Grid& grid);

}  // namespace peakmark::chunks

// Copies every element of one array to another of the same shape and type.
#pragma once

#include <cstdint>

#include "chunks/chunk_store.hpp"

namespace peakmark::copy {

using namespace chunks;

struct CopyOptions {
  /// Chunks on their way, and the threads' buffers and zstd contexts. 0 is off.
  std::uint64_t limit_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::uint64_t threads = 1;
};

struct CopyCounts {
  /// Fewer than asked for when the limit has no room for more, or there are few chunks.
  std::uint64_t threads_used = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t chunks_read = 0;
  std::uint64_t chunks_written = 0;
  std::uint64_t peak_in_flight_bytes = 0;
};

/// Reads ahead as far as the limit lets it, and writes to make room: with no limit, it reads
/// everything first. Throws MemoryLimitExceeded, before any work, if one thread cannot fit.
CopyCounts copy_array(const ChunkStore& source, const ChunkStore& dest, const CopyOptions& options);

}  // namespace peakmark::copy

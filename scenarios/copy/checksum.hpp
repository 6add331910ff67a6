// A checksum of an array's elements that does not depend on how they are cut into chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "chunks/chunk_store.hpp"

namespace peakmark::copy {

using namespace chunks;

/// The sum of each 8-byte word of the flattened array times a weight that its position gives.
/// Being linear, it takes the bytes in any pieces and any order.
class Checksum {
 public:
  void add(std::uint64_t offset, std::span<const std::byte> bytes);
  [[nodiscard]] std::string text() const;

 private:
  using Wide = __uint128_t;
  Wide sum_ = 0;
};

/// Holds one chunk and its workspace at a time, which is less than any copy of the array needs.
[[nodiscard]] std::string checksum_of(const ChunkStore& store);

}  // namespace peakmark::copy

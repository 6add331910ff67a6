// What an array holds: the elements of a generated one, and a checksum of any.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "chunks/chunk_store.hpp"
#include "common/scramble.hpp"

namespace peakmark::copy {

using namespace chunks;

/// The sum of each 8-byte word of the flattened array times a weight that its position gives.
/// Being linear, it takes the bytes in any pieces and any order.
using Checksum = __uint128_t;

inline Checksum checksum_at(std::uint64_t offset, Bytes bytes) {
  Checksum sum = 0;
  while (!bytes.empty()) {
    std::array<std::byte, 8> word{};
    std::size_t count = word.size();
    if (offset % 8 == 0 && bytes.size() >= word.size()) {
      std::memcpy(word.data(), bytes.data(), word.size());
    } else {
      count = std::min<std::size_t>(8 - offset % 8, bytes.size());
      std::memcpy(&word[offset % 8], bytes.data(), count);
    }
    sum += Checksum{std::bit_cast<std::uint64_t>(word)} * (scramble(offset / 8) | 1);
    offset += count;
    bytes = bytes.subspan(count);
  }
  return sum;
}

inline std::string text_of(Checksum sum) {
  return std::to_string(static_cast<std::uint64_t>(sum >> 64)) + ":" +
         std::to_string(static_cast<std::uint64_t>(sum));
}

/// Four random bits in each byte. They depend only on the offset, not on the chunks.
inline void generate(std::uint64_t offset, Bytes bytes) {
  std::uint64_t bits = scramble(~(offset / 16)) >> (offset % 16 * 4);
  for (std::byte& byte : bytes) {
    byte = static_cast<std::byte>(bits & 0x0f);
    bits = ++offset % 16 == 0 ? scramble(~(offset / 16)) : bits >> 4;
  }
}

/// Makes the folder of an array of bytes in one dimension, and all in it. zstd halves them.
/// Returns the checksum of what it was meant to hold.
inline std::string generate_array(const Array& array) {
  fs::create_directory(array.folder);
  const ChunkStore store(array);
  const Buffer decoded(array.grid.chunk_bytes());
  const Buffer workspace(store.write_workspace_bytes());
  Checksum checksum = 0;
  for (std::uint64_t chunk = 0; chunk < array.grid.chunk_count(); ++chunk) {
    const Box box = array.grid.elements_of(chunk);
    const Bytes inside = decoded.bytes().first(box.end[0] - box.begin[0]);
    generate(box.begin[0], inside);
    store.fill(decoded.bytes().subspan(inside.size()));
    checksum += checksum_at(box.begin[0], inside);
    store.write(chunk, decoded.bytes(), workspace.bytes());
  }
  write_metadata(array);
  return text_of(checksum);
}

/// It does not depend on how the elements are cut into chunks. Holds one chunk and its workspace at
/// a time, which is less than any copy of the array needs.
inline std::string checksum_of(const ChunkStore& store) {
  const Grid& grid = store.grid();
  Checksum checksum = 0;
  if (grid.chunk_count() == 0) return text_of(checksum);

  const Buffer decoded(grid.chunk_bytes());
  const Buffer workspace(store.read_workspace_bytes());
  const Index array_origin{};
  for (std::uint64_t chunk = 0; chunk < grid.chunk_count(); ++chunk) {
    store.read(chunk, decoded.bytes(), workspace.bytes());
    const Box box = grid.elements_of(chunk);
    for_each_row(grid, box, [&](const Index& first, std::uint64_t bytes) {
      const std::uint64_t start = grid.byte_offset(first, box.begin, grid.chunk_shape);
      checksum += checksum_at(grid.byte_offset(first, array_origin, grid.shape),
                              decoded.bytes().subspan(start, bytes));
    });
  }
  return text_of(checksum);
}

}  // namespace peakmark::copy

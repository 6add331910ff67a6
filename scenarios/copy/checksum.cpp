#include "checksum.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "chunks/scramble.hpp"

namespace peakmark::copy {

void Checksum::add(std::uint64_t offset, std::span<const std::byte> bytes) {
  Wide sum = sum_;
  while (!bytes.empty()) {
    std::array<std::byte, 8> word{};
    std::size_t count = word.size();
    if (offset % 8 == 0 && bytes.size() >= word.size()) {
      std::memcpy(word.data(), bytes.data(), word.size());
    } else {
      count = std::min<std::size_t>(8 - offset % 8, bytes.size());
      std::memcpy(&word[offset % 8], bytes.data(), count);
    }
    sum += Wide{std::bit_cast<std::uint64_t>(word)} * (scramble(offset / 8) | 1);
    offset += count;
    bytes = bytes.subspan(count);
  }
  sum_ = sum;
}

std::string Checksum::text() const {
  return std::to_string(static_cast<std::uint64_t>(sum_ >> 64)) + ":" +
         std::to_string(static_cast<std::uint64_t>(sum_));
}

std::string checksum_of(const ChunkStore& store) {
  const Grid& grid = store.grid();
  Checksum checksum;
  if (grid.chunk_count() == 0) return checksum.text();

  const Buffer decoded(grid.chunk_bytes());
  const Buffer workspace(store.read_workspace_bytes());
  const Index array_origin{};
  for (std::uint64_t chunk = 0; chunk < grid.chunk_count(); ++chunk) {
    store.read(chunk, decoded.bytes(), workspace.bytes());
    const Box box = grid.elements_of(chunk);
    for_each_row(grid, box, [&](const Index& first, std::uint64_t bytes) {
      const std::uint64_t start = grid.byte_offset(first, box.begin, grid.chunk_shape);
      checksum.add(grid.byte_offset(first, array_origin, grid.shape),
                   decoded.bytes().subspan(start, bytes));
    });
  }
  return checksum.text();
}

}  // namespace peakmark::copy

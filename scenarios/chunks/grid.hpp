// The geometry of a chunked array in C order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace peakmark::chunks {

inline constexpr std::size_t kMaxRank = 64;  // As in NumPy.

/// Of fixed size, so that threads need no heap for it. Entries past the rank are 0.
using Index = std::array<std::uint64_t, kMaxRank>;

/// From `begin` up to but not including `end`. Never empty.
struct Box {
  Index begin{};
  Index end{};
};

/// Chunks are numbered in C order. One at an edge is stored at full size.
struct Grid {
  std::size_t rank = 1;
  Index shape{};
  Index chunk_shape{};
  std::uint64_t item_bytes = 1;

  [[nodiscard]] std::uint64_t chunk_bytes() const {
    std::uint64_t bytes = item_bytes;
    for (std::size_t axis = 0; axis < rank; ++axis) bytes *= chunk_shape[axis];
    return bytes;
  }
  [[nodiscard]] std::uint64_t chunks_along(std::size_t axis) const {
    return (shape[axis] + chunk_shape[axis] - 1) / chunk_shape[axis];
  }
  [[nodiscard]] std::uint64_t chunk_count() const {
    std::uint64_t count = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) count *= chunks_along(axis);
    return count;
  }

  /// The elements of a chunk that lie inside the array.
  [[nodiscard]] Box elements_of(std::uint64_t chunk) const {
    Box box;
    for (std::size_t axis = rank; axis-- > 0; chunk /= chunks_along(axis)) {
      box.begin[axis] = chunk % chunks_along(axis) * chunk_shape[axis];
      box.end[axis] = std::min(box.begin[axis] + chunk_shape[axis], shape[axis]);
    }
    return box;
  }
  /// The positions of the chunks that hold these elements.
  [[nodiscard]] Box chunks_over(const Box& elements) const {
    Box box;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      box.begin[axis] = elements.begin[axis] / chunk_shape[axis];
      box.end[axis] = (elements.end[axis] - 1) / chunk_shape[axis] + 1;
    }
    return box;
  }
  [[nodiscard]] std::uint64_t chunk_at(const Index& position) const {
    std::uint64_t chunk = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      chunk = chunk * chunks_along(axis) + position[axis];
    }
    return chunk;
  }
  /// Where an element starts in the bytes of a block that has this first element and extent.
  [[nodiscard]] std::uint64_t byte_offset(const Index& element, const Index& origin,
                                          const Index& extent) const {
    std::uint64_t offset = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      offset = offset * extent[axis] + (element[axis] - origin[axis]);
    }
    return offset * item_bytes;
  }
};

/// The same array in chunks of at most `bytes` (but at least one element), which take the last
/// dimensions whole as far as they can.
[[nodiscard]] inline Grid with_chunk_bytes(Grid grid, std::uint64_t bytes) {
  std::uint64_t elements = bytes / grid.item_bytes;
  for (std::size_t axis = grid.rank; axis-- > 0;) {
    grid.chunk_shape[axis] = std::max<std::uint64_t>(std::min(elements, grid.shape[axis]), 1);
    elements /= grid.chunk_shape[axis];
  }
  return grid;
}

/// Visits each index of the box's first `dimensions`, in C order. The rest stay at their start.
template <typename Visit>
void for_each_index(const Box& box, std::size_t dimensions, const Visit& visit) {
  Index index = box.begin;
  for (;;) {
    visit(index);
    std::size_t axis = dimensions;
    for (; axis > 0 && ++index[axis - 1] == box.end[axis - 1]; --axis) {
      index[axis - 1] = box.begin[axis - 1];
    }
    if (axis == 0) return;
  }
}

/// Calls visit(first element, bytes) for each run along the last dimension.
template <typename Visit>
void for_each_row(const Grid& grid, const Box& box, const Visit& visit) {
  const std::size_t last = grid.rank - 1;
  const std::uint64_t row_bytes = (box.end[last] - box.begin[last]) * grid.item_bytes;
  for_each_index(box, last, [&](const Index& first) { visit(first, row_bytes); });
}

}  // namespace peakmark::chunks

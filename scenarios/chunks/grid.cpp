#include "grid.hpp"

#include <algorithm>

namespace peakmark::chunks {
namespace {

std::uint64_t chunks_along(const Grid& grid, std::size_t axis) {
  return (grid.shape[axis] + grid.chunk_shape[axis] - 1) / grid.chunk_shape[axis];
}

}  // namespace

std::uint64_t Grid::chunk_bytes() const {
  std::uint64_t bytes = item_bytes;
  for (std::size_t axis = 0; axis < rank; ++axis) bytes *= chunk_shape[axis];
  return bytes;
}

std::uint64_t Grid::chunk_count() const {
  std::uint64_t count = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) count *= chunks_along(*this, axis);
  return count;
}

Index Grid::position_of(std::uint64_t chunk) const {
  Index position{};
  for (std::size_t axis = rank; axis-- > 0;) {
    position[axis] = chunk % chunks_along(*this, axis);
    chunk /= chunks_along(*this, axis);
  }
  return position;
}

std::uint64_t Grid::chunk_at(const Index& position) const {
  std::uint64_t chunk = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    chunk = chunk * chunks_along(*this, axis) + position[axis];
  }
  return chunk;
}

Box Grid::elements_of(std::uint64_t chunk) const {
  Box box{.begin = position_of(chunk)};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    box.begin[axis] *= chunk_shape[axis];
    box.end[axis] = std::min(box.begin[axis] + chunk_shape[axis], shape[axis]);
  }
  return box;
}

Box Grid::chunks_over(const Box& elements) const {
  Box box;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    box.begin[axis] = elements.begin[axis] / chunk_shape[axis];
    box.end[axis] = (elements.end[axis] - 1) / chunk_shape[axis] + 1;
  }
  return box;
}

std::uint64_t Grid::byte_offset(const Index& element, const Index& origin,
                                const Index& extent) const {
  std::uint64_t offset = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    offset = offset * extent[axis] + (element[axis] - origin[axis]);
  }
  return offset * item_bytes;
}

Grid with_chunk_bytes(Grid grid, std::uint64_t bytes) {
  std::uint64_t elements = bytes / grid.item_bytes;
  for (std::size_t axis = grid.rank; axis-- > 0;) {
    grid.chunk_shape[axis] = std::max<std::uint64_t>(std::min(elements, grid.shape[axis]), 1);
    elements /= grid.chunk_shape[axis];
  }
  return grid;
}

}  // namespace peakmark::chunks

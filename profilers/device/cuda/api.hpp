// The little of CUDA's driver interface that the hook needs, so that it builds without the toolkit.
// tests/device/programs/check_api.cpp holds it against cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace peakmark::device::cuda {

using Result = int;
inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;
inline constexpr Result kNotFound = 500;

/// A device address, or any of the driver's opaque objects.
using Handle = std::uint64_t;

inline constexpr Handle kPerThreadStream = 2;
inline constexpr std::uint64_t kPerThreadLookUp = 2;
inline constexpr int kIntegratedAttribute = 18;

struct Location {
  static constexpr int kDevice = 1;
  int type;
  int id;
};

/// The properties of a pool and of a virtual allocation both start with this.
struct Placement {
  static constexpr int kPinned = 1;
  static constexpr int kManaged = 2;
  int type;
  int handle_types;
  Location location;
};

struct ArrayShape {
  std::size_t width;
  std::size_t height;
  int format;
  unsigned channels;
};

struct VolumeShape {
  static constexpr unsigned kLayeredOrCubemap = 0x01 | 0x04;
  static constexpr unsigned kSparseOrDeferred = 0x40 | 0x80;
  std::size_t width;
  std::size_t height;
  std::size_t depth;
  int format;
  unsigned channels;
  unsigned flags;
};

inline constexpr int kChildGraphNode = 4;
inline constexpr int kAllocationNode = 10;
inline constexpr int kFreeNode = 11;

struct AllocationNode {
  Placement placement;
  std::byte other_pool_properties[72];
  const void* accesses;
  std::size_t access_count;
  std::size_t bytes;
  Handle address;
};

}  // namespace peakmark::device::cuda

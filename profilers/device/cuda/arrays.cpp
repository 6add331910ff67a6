// Arrays. Their layout is the driver's secret, so their size is an estimate: elements, unpadded.
#include <algorithm>

#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

std::uint64_t element_bits(int format, std::uint64_t channels) {
  const auto is_within = [format](int first, int last) {
    return format >= first && format <= last;
  };
  if (format == 0x01 || format == 0x08) return 8 * channels;
  if (format == 0x02 || format == 0x09 || format == 0x10) return 16 * channels;
  if (format == 0x03 || format == 0x0a || format == 0x20) return 32 * channels;
  // Normalised integers.
  if (is_within(0xc0, 0xc2) || is_within(0xc6, 0xc8)) return 8 * channels;
  if (is_within(0xc3, 0xc5) || is_within(0xc9, 0xcb)) return 16 * channels;
  // Block compression: BC1 and BC4, then the others.
  if (is_within(0x91, 0x92) || is_within(0x97, 0x98)) return 4;
  if (is_within(0x93, 0x9e)) return 8;
  return 32;  // Video formats take from 12 to 64.
}

Result create_levels(const Call& call, const Handle* array, const VolumeShape* whole,
                     unsigned levels) {
  // A sparse array's memory comes from cuMemCreate.
  if (whole == nullptr || (whole->flags & VolumeShape::kSparseOrDeferred) != 0) return call();
  VolumeShape shape = *whole;
  const auto at_least_one = [](std::uint64_t size) { return std::max<std::uint64_t>(size, 1); };
  std::uint64_t bytes = 0;
  for (unsigned level = 0; level < std::max(levels, 1U); ++level) {
    const std::uint64_t elements = product(
        product(at_least_one(shape.width), at_least_one(shape.height)), at_least_one(shape.depth));
    bytes += product(elements, element_bits(shape.format, shape.channels)) / 8;
    shape.width /= 2;
    shape.height /= 2;
    const bool has_layers = (shape.flags & VolumeShape::kLayeredOrCubemap) != 0;
    if (!has_layers) shape.depth /= 2;
    if (shape.width == 0 && shape.height == 0 && (has_layers || shape.depth == 0)) break;
  }
  DeviceRequest request = request_on(current_device(), bytes);
  request.is_estimate = true;
  return allocate(call, Space::array, array, request);
}

Result create_volume(const Call& call, const Handle* array, const VolumeShape* shape) {
  return create_levels(call, array, shape, 1);
}

Result create_array(const Call& call, const Handle* array, const ArrayShape* shape) {
  if (shape == nullptr) return call();
  const VolumeShape volume{shape->width, shape->height, 0, shape->format, shape->channels, 0};
  return create_volume(call, array, &volume);
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuArrayCreate_v2, 3020, create_array)
PEAKMARK_CUDA_HOOK(cuArray3DCreate_v2, 3020, create_volume)
PEAKMARK_CUDA_HOOK(cuMipmappedArrayCreate, 0, create_levels)
PEAKMARK_CUDA_HOOK(cuArrayDestroy, 0, release<Space::array>)
PEAKMARK_CUDA_HOOK(cuMipmappedArrayDestroy, 0, release<Space::array>)

}  // namespace peakmark::device::cuda

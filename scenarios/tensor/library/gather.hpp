// The strided copy that reorders, truncates and scales. The CPU and CUDA run this code, and
// kernels.cl has its twin.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define PEAKMARK_ON_HOST_AND_DEVICE __host__ __device__
#else
#define PEAKMARK_ON_HOST_AND_DEVICE
#endif

namespace peakmark::tensor {

inline constexpr int kMaxModes = 52;  // One for each letter.

/// Fills a dense tensor from strides in another. A kernel takes it by value, so it has no padding.
struct Gather {
  std::uint64_t elements = 1;
  std::uint64_t axes = 0;
  /// Unless 0, the source is a matrix of this many rows, read as zero below its diagonal.
  std::uint64_t upper_rows = 0;
  /// Unless 0, element i of the source is multiplied by scale[i / scale_stride % scale_extent].
  std::uint64_t scale_stride = 0;
  std::uint64_t scale_extent = 0;
  std::uint64_t extents[kMaxModes] = {};
  std::uint64_t strides[kMaxModes] = {};
};

/// An element is `components` reals.
template <typename Real>
PEAKMARK_ON_HOST_AND_DEVICE void gather_element(const Gather& gather, std::uint64_t components,
                                                const Real* source, const Real* scale, Real* target,
                                                std::uint64_t index) {
  std::uint64_t from = 0;
  std::uint64_t rest = index;
  for (std::uint64_t axis = 0; axis < gather.axes; ++axis) {
    from += rest % gather.extents[axis] * gather.strides[axis];
    rest /= gather.extents[axis];
  }
  const std::uint64_t rows = gather.upper_rows;
  const bool is_zero = rows != 0 && from % rows > from / rows;
  const Real factor =
      gather.scale_stride != 0 ? scale[from / gather.scale_stride % gather.scale_extent] : Real{1};
  for (std::uint64_t part = 0; part < components; ++part) {
    target[index * components + part] =
        is_zero ? Real{0} : factor * source[from * components + part];
  }
}

}  // namespace peakmark::tensor

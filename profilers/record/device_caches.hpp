// Frameworks that take device memory in large blocks and keep it, so that the driver never hears of
// their tensors. A record has a bit for each, by its position here.
#pragma once

#include <array>
#include <string_view>

namespace peakmark::record {

struct DeviceCache {
  const char* framework;
  std::string_view module;  ///< A part of the path of the library that has the cache.
  const char* off_switch;   ///< The variable's setting that turns it off, or else the call.
};

inline constexpr std::array kDeviceCaches = {
    DeviceCache{"PyTorch", "/libc10_cuda.so", "PYTORCH_NO_CUDA_MEMORY_CACHING=1"},
    DeviceCache{"CuPy", "/cupy/cuda/memory.", "cupy.cuda.set_allocator(None)"},
    DeviceCache{"JAX", "/xla_cuda_plugin.so", "XLA_PYTHON_CLIENT_ALLOCATOR=platform"},
};

}  // namespace peakmark::record

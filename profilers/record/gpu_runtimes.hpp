// The libraries through which a program can hold device memory. One that is loaded, and to which
// nothing attached, makes device memory unknown instead of zero.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace peakmark::record {

enum GpuRuntime : std::uint32_t {
  kOpenCl = 1U << 0,
  kCuda = 1U << 1,
  kHip = 1U << 2,
  kLevelZero = 1U << 3,
  kIntelUsm = 1U << 4,  ///< An OpenCL extension whose calls pass no layer.
};

inline constexpr std::string_view kOpenClLayerFile = "libpeakmark-opencl.so";
inline constexpr std::string_view kCudaHookFile = "libpeakmark-cuda.so";
inline constexpr const char* kLayersVariable = "OPENCL_LAYERS";

/// 0 for any other library. For OpenCL these are the vendors' drivers: many programs link the
/// loader and never call it.
constexpr std::uint32_t gpu_runtime_of(std::string_view file_name) {
  constexpr std::array<std::pair<std::string_view, GpuRuntime>, 13> kPrefixes = {{
      {"libcuda.so", kCuda},
      {"libpocl.so", kOpenCl},
      {"libpocl-", kOpenCl},
      {"libnvidia-opencl.so", kOpenCl},
      {"libamdocl", kOpenCl},
      {"libigdrcl.so", kOpenCl},
      {"libintelocl.so", kOpenCl},
      {"libMesaOpenCL.so", kOpenCl},
      {"libRusticlOpenCL.so", kOpenCl},
      {"liboclgrind-rt", kOpenCl},
      {"libmali", kOpenCl},
      {"libamdhip64", kHip},
      {"libze_intel_gpu.so", kLevelZero},
  }};
  for (const auto& [prefix, runtime] : kPrefixes) {
    if (file_name.starts_with(prefix)) return runtime;
  }
  return 0;
}

}  // namespace peakmark::record

// The libraries through which a program can hold device memory. One that is loaded, and to which
// nothing attached, makes device memory unknown instead of zero.
#pragma once

#include <algorithm>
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
  kIntelUsm = 1U << 4,           ///< An OpenCL extension whose calls pass no layer.
  kGraphics = 1U << 5,           ///< Vulkan or OpenGL, which some vendors serve from one library.
  kDeepBoundCuda = 1U << 6,      ///< Calls that RTLD_DEEPBIND takes past the hook.
  kOtherNamespaceGpu = 1U << 7,  ///< Whatever dlmopen has loaded.
  kDeviceFile = 1U << 8,         ///< Some driver has mapped an accelerator's device file.
};

inline constexpr std::string_view kOpenClLayerFile = "libpeakmark-opencl.so";
inline constexpr std::string_view kCudaHookFile = "libpeakmark-cuda.so";
inline constexpr const char* kLayersVariable = "OPENCL_LAYERS";

/// 0 for any other library. For OpenCL, Vulkan and OpenGL these are the vendors' drivers: many
/// programs link a loader and never call it.
constexpr std::uint32_t gpu_runtime_of(std::string_view file_name) {
  constexpr std::array<std::pair<std::string_view, GpuRuntime>, 20> kPrefixes = {{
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
      {"libvulkan_", kGraphics},
      {"libvk_swiftshader", kGraphics},
      {"amdvlk", kGraphics},
      {"libGLX_nvidia", kGraphics},
      {"libEGL_nvidia", kGraphics},
      {"libGLX_mesa", kGraphics},
      {"libEGL_mesa", kGraphics},
  }};
  for (const auto& [prefix, runtime] : kPrefixes) {
    if (file_name.starts_with(prefix)) return runtime;
  }
  return 0;
}

/// A driver under any name is known by the function through which its loader finds it.
inline constexpr std::array<std::pair<const char*, GpuRuntime>, 4> kDriverEntryPoints = {{
    {"clIcdGetPlatformIDsKHR", kOpenCl},
    {"vk_icdGetInstanceProcAddr", kGraphics},
    {"__egl_Main", kGraphics},
    {"__glx_Main", kGraphics},
}};

/// Whatever the driver, it reaches the device through one of these.
constexpr bool is_accelerator_file(std::string_view path) {
  constexpr std::array<std::string_view, 12> kPrefixes = {
      "/dev/accel", "/dev/davinci", "/dev/dri/",  "/dev/dxg",    "/dev/galcore", "/dev/kfd",
      "/dev/kgsl",  "/dev/mali",    "/dev/mtgpu", "/dev/neuron", "/dev/nvidia",  "/dev/nvmap"};
  return std::ranges::any_of(kPrefixes, [path](auto prefix) { return path.starts_with(prefix); });
}

}  // namespace peakmark::record

#pragma once

#include <string_view>

#include "record/gpu_runtimes.hpp"

namespace peakmark::record {

inline constexpr const char* kProbeFileName = "libpeakmark-probe.so";
inline constexpr const char* kGuardFileName = "libpeakmark-guard.so";

/// The probe, the guard or a device hook.
[[nodiscard]] constexpr bool is_own_library(std::string_view path) {
  return path.ends_with(kProbeFileName) || path.ends_with(kGuardFileName) ||
         path.ends_with(kOpenClLayerFile) || path.ends_with(kCudaHookFile);
}

}  // namespace peakmark::record

// How peakmark gets its libraries into a program, and tells them what to do.
#pragma once

#include <string_view>

#include "record/gpu_runtimes.hpp"

namespace peakmark::record {

inline constexpr const char* kLoaderVariable = "LD_PRELOAD";
/// The libraries that peakmark added to that, so that the probe can put them back.
inline constexpr const char* kPreloadVariable = "PEAKMARK_PRELOAD";
/// `<mode>:<heap limit>:<device limit>:<folder for the records>`. A limit is in bytes, or 0.
inline constexpr const char* kSettingsVariable = "PEAKMARK_PROBE";
inline constexpr char kCountsMode = 'c';
inline constexpr char kStacksMode = 's';
inline constexpr char kLifetimesMode = 'l';  ///< Stacks, and a Lifetime for each site.

inline constexpr const char* kProbeFileName = "libpeakmark-probe.so";
inline constexpr const char* kGuardFileName = "libpeakmark-guard.so";

/// The probe, the guard or a device hook.
[[nodiscard]] constexpr bool is_own_library(std::string_view path) {
  return path.ends_with(kProbeFileName) || path.ends_with(kGuardFileName) ||
         path.ends_with(kOpenClLayerFile) || path.ends_with(kCudaHookFile);
}

}  // namespace peakmark::record

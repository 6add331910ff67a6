// How peakmark gets its libraries into a program, and tells them what to do.
#pragma once

#include <cstdint>
#include <string_view>

#include "record/gpu_runtimes.hpp"

namespace peakmark::record {

inline constexpr const char* kLoaderVariable = "LD_PRELOAD";
/// The libraries that peakmark added to that, so that the probe can put them back.
inline constexpr const char* kPreloadVariable = "PEAKMARK_PRELOAD";
/// `<mode>:<heap limit>:<device limit>:<loop>:<key>:<key>:<scratch folder>`. A limit is in bytes,
/// or 0. `loop` is kNoLoop, or the iterations of a benchmark's first timed loop: 0 for as many as
/// its library asks. The key's halves are hexadecimal.
inline constexpr const char* kSettingsVariable = "PEAKMARK_PROBE";
inline constexpr std::int64_t kNoLoop = -1;
inline constexpr char kCountsMode = 'c';
inline constexpr char kStacksMode = 's';
inline constexpr char kLifetimesMode = 'l';  ///< Stacks, and a Lifetime for each site.

/// Records are made where this link in the scratch folder leads, or else in that folder itself.
inline constexpr const char* kKeptLink = "kept";
/// A record is sparse. One that is kept among the user's files starts short, since they may copy
/// it, and peakmark makes it longer ahead of need.
inline constexpr std::uint64_t kMostRecordBytes = 16ULL << 30;
inline constexpr std::uint64_t kKeptRecordBytes = 16 << 20;

inline constexpr const char* kProbeFileName = "libpeakmark-probe.so";
inline constexpr const char* kGuardFileName = "libpeakmark-guard.so";

/// The probe, the guard or a device hook.
[[nodiscard]] constexpr bool is_own_library(std::string_view path) {
  return path.ends_with(kProbeFileName) || path.ends_with(kGuardFileName) ||
         path.ends_with(kOpenClLayerFile) || path.ends_with(kCudaHookFile);
}

}  // namespace peakmark::record

// Whether device, pinned and managed memory are known, and on which devices.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "capture/assemble/steps.hpp"
#include "record/device_caches.hpp"
#include "record/gpu_runtimes.hpp"

namespace peakmark {
namespace {

constexpr std::array<std::pair<record::GpuRuntime, const char*>, 9> kWhyMissed = {{
    {record::kOpenCl,
     "it used OpenCL without peakmark's layer. That needs a loader that reads OPENCL_LAYERS, such "
     "as ocl-icd 2.3, and a peakmark that was built with the OpenCL headers"},
    {record::kCuda,
     "it loaded the CUDA driver without peakmark's hook. Put the folder of libcuda.so.1 in "
     "LD_LIBRARY_PATH when you start peakmark"},
    {record::kHip, "it loaded HIP, which peakmark does not record"},
    {record::kLevelZero, "it loaded Level Zero, which peakmark does not record"},
    {record::kIntelUsm,
     "it asked for Intel's unified shared memory, which no OpenCL layer can see"},
    {record::kGraphics, "it loaded a Vulkan or OpenGL driver, which peakmark does not record"},
    {record::kDeepBoundCuda,
     "it opened a library with RTLD_DEEPBIND, whose calls to the CUDA driver skip peakmark's hook. "
     "Open it without that flag, or add it to LD_PRELOAD"},
    {record::kOtherNamespaceGpu,
     "it called dlmopen, whose libraries skip peakmark's hooks. Use dlopen to measure it"},
    {record::kDeviceFile,
     "it mapped an accelerator's device file through a driver that peakmark does not know"},
}};

/// Those that were loaded, and that nothing recorded.
std::uint32_t missed_runtimes(const ProcessTrace& trace) {
  std::uint32_t loaded = trace.sampled != nullptr ? trace.sampled->gpu_runtimes : 0;
  std::uint32_t missed = 0;
  std::uint32_t attached = 0;
  bool has_recorded_blocks = false;
  for (const Image* image : trace.images) {
    loaded |= image->header.loaded_runtimes;
    missed |= image->header.loaded_runtimes & ~image->header.attached_runtimes;
    attached |= image->header.attached_runtimes;
    has_recorded_blocks |= image->header.device_allocations != 0;
  }
  if (trace.has(record::kOtherNamespace)) missed |= record::kOtherNamespaceGpu;
  missed |= loaded & ~(trace.unrecorded_program ? 0 : attached);
  // A driver that is known explains the device file.
  const bool is_explained =
      loaded != record::kDeviceFile || has_recorded_blocks || (attached & record::kOpenCl) != 0;
  return is_explained ? missed & ~record::kDeviceFile : missed;
}

bool has_sound_records(const ProcessTrace& trace) {
  return !trace.unrecorded_program && std::ranges::none_of(trace.images, &Image::is_damaged) &&
         !trace.has(record::kThreadsLost) && !trace.has(record::kInterrupted);
}

}  // namespace

bool is_device_measured(const ProcessTrace& trace) {
  return has_sound_records(trace) && missed_runtimes(trace) == 0 && !trace.has(record::kDeviceLost);
}

bool is_device_bystander(const ProcessTrace& trace) {
  return !has_sound_records(trace) && missed_runtimes(trace) == 0;
}

void add_devices(const ProcessTrace& trace, Process& process, std::vector<std::string>& warnings) {
  const auto warn_once = [&](const std::string& warning) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  };
  const auto not_measured = [&](const char* reason) {
    warn_once(fmt::format("The device memory of {} was not measured: {}.", trace.name(), reason));
  };
  const std::uint32_t missed = missed_runtimes(trace);
  for (const auto& [runtime, reason] : kWhyMissed) {
    if ((missed & runtime) == 0) continue;
    not_measured(has_sound_records(trace) ? reason : "the probe could not record it");
  }
  if (trace.has(record::kDeviceLost))
    not_measured("the probe ran out of memory for its own tables");
  if (!is_device_measured(trace)) return;

  std::uint32_t runtimes = 0;
  std::uint32_t caches = 0;
  for (const Image* image : trace.images) {
    caches |= image->header.device_caches;
    for (const auto& device : image->devices) {
      runtimes |= device.runtime;
      process.devices.push_back({.api = device.runtime == record::kCuda ? "cuda" : "opencl",
                                 .name = device.text,
                                 .peak_bytes = device.peak_bytes,
                                 .allocations = device.allocations,
                                 .shares_host_memory = device.shares_host_memory != 0,
                                 .is_estimate = device.is_estimate != 0});
    }
  }
  for (std::size_t i = 0; i < record::kDeviceCaches.size(); ++i) {
    if ((caches & (1U << i)) == 0) continue;
    warn_once(fmt::format(
        "{} caches device memory, so the figure and its lines are those of the cache, not of "
        "tensors, unless the program runs with {}.",
        record::kDeviceCaches[i].framework, record::kDeviceCaches[i].off_switch));
  }
  if (std::ranges::any_of(process.devices, &DeviceUse::is_estimate)) {
    warn_once(
        "Device memory includes estimates: CUDA does not say what an array takes, or when a graph "
        "holds its memory.");
  }
  if (runtimes == (record::kCuda | record::kOpenCl)) {
    warn_once(
        fmt::format("{} allocated through both CUDA and OpenCL. If its OpenCL driver is "
                    "built on CUDA, the total counts those buffers twice.",
                    trace.name()));
  }
}

}  // namespace peakmark

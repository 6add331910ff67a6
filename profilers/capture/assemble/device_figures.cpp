#include "capture/assemble/device_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "capture/assemble/figures.hpp"
#include "record/gpu_runtimes.hpp"

namespace peakmark {
namespace {

constexpr std::array kDeviceMetrics = {metric::kPeakDevice, metric::kPeakPinned,
                                       metric::kPeakManaged, metric::kDeviceAllocations};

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
std::uint32_t missed_runtimes(const Life& life) {
  std::uint32_t loaded = life.sampled != nullptr ? life.sampled->gpu_runtimes : 0;
  std::uint32_t missed = 0;
  std::uint32_t attached = 0;
  bool has_recorded_blocks = false;
  for (const Image* image : life.images) {
    loaded |= image->header.loaded_runtimes;
    missed |= image->header.loaded_runtimes & ~image->header.attached_runtimes;
    attached |= image->header.attached_runtimes;
    has_recorded_blocks |= image->header.device_allocations != 0;
    if (image->has(record::kOtherNamespace)) missed |= record::kOtherNamespaceGpu;
  }
  missed |= loaded & ~(life.unrecorded_program ? 0 : attached);
  // A driver that is known explains the device file.
  const bool is_explained =
      loaded != record::kDeviceFile || has_recorded_blocks || (attached & record::kOpenCl) != 0;
  return is_explained ? missed & ~record::kDeviceFile : missed;
}

bool has_lost_blocks(const Life& life) {
  return std::ranges::any_of(life.images,
                             [](const Image* image) { return image->has(record::kDeviceLost); });
}

bool has_sound_records(const Life& life) {
  return !life.unrecorded_program && std::ranges::none_of(life.images, [](const Image* image) {
    return image->is_damaged || image->has(record::kThreadsLost) ||
           image->has(record::kInterrupted);
  });
}

Metrics unknown_metrics() {
  Metrics metrics;
  for (const char* name : kDeviceMetrics) metrics[name].reset();
  return metrics;
}

void warn_once(std::string warning, std::vector<std::string>& warnings) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
}

void warn_of(const Life& life, const Process& process, std::vector<std::string>& warnings) {
  const std::string program =
      process.command.empty() || process.command[0].empty() ? "a process" : process.command[0];
  const auto not_measured = [&](const char* reason) {
    warn_once(fmt::format("The device memory of {} was not measured: {}.", program, reason),
              warnings);
  };
  const std::uint32_t missed = missed_runtimes(life);
  for (const auto& [runtime, reason] : kWhyMissed) {
    if ((missed & runtime) == 0) continue;
    not_measured(has_sound_records(life) ? reason : "the probe could not record it");
  }
  if (has_lost_blocks(life)) not_measured("the probe ran out of memory for its own tables");

  if (std::ranges::any_of(process.devices, &DeviceUse::is_estimate)) {
    warn_once(
        "Device memory includes estimates: CUDA does not say what an array takes, or when a graph "
        "holds its memory.",
        warnings);
  }
  const auto uses = [&](std::string_view api) {
    return std::ranges::count(process.devices, api, &DeviceUse::api) != 0;
  };
  if (uses("cuda") && uses("opencl")) {
    warn_once(fmt::format("{} allocated through both CUDA and OpenCL. If its OpenCL driver is "
                          "built on CUDA, the total counts those buffers twice.",
                          program),
              warnings);
  }
}

}  // namespace

bool is_device_measured(const Life& life) {
  return has_sound_records(life) && missed_runtimes(life) == 0 && !has_lost_blocks(life);
}

void add_device_figures(const Life& life, Process& process) {
  if (!is_device_measured(life)) {
    process.metrics.merge(unknown_metrics());
    return;
  }
  for (const Image* image : life.images) {
    const record::Header& header = image->header;
    combine(process.metrics, {{metric::kPeakDevice, figure(header.device.peak_bytes)},
                              {metric::kPeakPinned, figure(header.pinned.peak_bytes)},
                              {metric::kPeakManaged, figure(header.managed.peak_bytes)},
                              {metric::kDeviceAllocations, figure(header.device_allocations)}});
    for (const auto& [name, device] : image->devices) {
      process.devices.push_back({.api = device.runtime == record::kCuda ? "cuda" : "opencl",
                                 .name = name,
                                 .peak_bytes = device.peak_bytes,
                                 .allocations = device.allocations,
                                 .shares_host_memory = device.shares_host_memory != 0,
                                 .is_estimate = device.is_estimate != 0});
    }
  }
}

void add_device_totals(const std::vector<Life>& lives, Measurement& measurement) {
  Metrics totals;
  for (std::size_t i = 0; i < lives.size(); ++i) {
    const Life& life = lives[i];
    const Process& process = measurement.profile.processes[i];
    warn_of(life, process, measurement.warnings);
    // A small static helper with no GPU runtime must not cost the others' figures.
    const bool is_bystander = !has_sound_records(life) && missed_runtimes(life) == 0 &&
                              value_of(measurement.metrics, metric::kPeakHeap);
    if (is_bystander) continue;
    for (const char* name : kDeviceMetrics) {
      combine(totals, {{name, value_of(process.metrics, name)}});
    }
  }
  measurement.metrics.merge(totals);
  measurement.metrics.merge(unknown_metrics());
  if (measurement.metrics[metric::kPeakDevice]) return;
  for (TimelinePoint& point : measurement.profile.timeline) point.device_bytes.reset();
}

}  // namespace peakmark

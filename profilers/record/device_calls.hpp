// How the OpenCL layer and the CUDA hook feed the probe's ledger. The functions are weak, so that
// those libraries also load into a program that has no probe.
#pragma once

#include <array>
#include <cstdint>

#include "record/gpu_runtimes.hpp"
#include "record/record.hpp"

namespace peakmark::record {

/// A CUDA device or an OpenCL context.
struct DeviceIdentity {
  GpuRuntime runtime;
  std::uint32_t number;  ///< Tells it from the runtime's others.
  bool shares_host_memory;
  std::array<char, 160> name;
};

struct DeviceRequest {
  Memory memory = Memory::device;
  std::uint64_t bytes = 0;
  DeviceIdentity device{};  ///< Only device memory is listed by device.
  bool is_estimate = false;
  std::uint64_t admitted_bytes = 0;  ///< Set aside under the limit, until the request is settled.
};

/// What the ledger needs to be told when a block is freed.
struct DeviceBlock {
  Memory memory = Memory::device;
  std::int64_t bytes = 0;
  std::uint32_t site = 0;
  Device* device = nullptr;
};

/// What the limit leaves of a device.
struct DeviceRoom {
  std::uint64_t free_bytes = UINT64_MAX;
  std::uint64_t total_bytes = UINT64_MAX;
};

#pragma GCC visibility push(default)
extern "C" {

/// One that is not attached makes device memory unknown.
[[gnu::weak]] void peakmark_device_runtime(GpuRuntime runtime, bool is_attached);
/// Returns false if the limit refuses it, and has then recorded that. A request that is admitted
/// must be settled by one of the next two.
[[gnu::weak]] bool peakmark_device_admit(DeviceRequest& request);
[[gnu::weak]] DeviceBlock peakmark_device_gain(DeviceRequest& request);
[[gnu::weak]] void peakmark_device_withdraw(DeviceRequest& request, bool was_out_of_memory);
[[gnu::weak]] void peakmark_device_lose(const DeviceBlock& block);
[[gnu::weak]] DeviceRoom peakmark_device_room();
/// Takes a position in kDeviceCaches.
[[gnu::weak]] void peakmark_device_cache(std::uint32_t position);
/// The caller could not keep track of a block.
[[gnu::weak]] void peakmark_device_untracked();
}
#pragma GCC visibility pop

}  // namespace peakmark::record

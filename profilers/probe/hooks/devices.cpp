// What the OpenCL layer and the CUDA hook call: the ledger of device, pinned and managed memory.
#include <algorithm>
#include <utility>

#include "probe/hooks/heap_events.hpp"
#include "record/device_calls.hpp"

namespace peakmark::record {

using namespace probe;

namespace {

/// Null if it cannot be listed.
Device* add_to_device(const DeviceRequest& request) {
  const DeviceIdentity& identity = request.device;
  add_to(record_file.header().device_allocations, 1);
  Device* const device = process.devices[process.devices.number_of(
      mix(mix(kHashSeed, identity.runtime), identity.number),
      {.runtime = identity.runtime, .shares_host_memory = identity.shares_host_memory},
      identity.name.data())];
  if (device == nullptr) return nullptr;
  if (request.is_estimate) device->is_estimate = 1;
  device->allocations += 1;
  device->held_bytes += static_cast<std::int64_t>(request.bytes);
  raise_to(device->peak_bytes, device->held_bytes);
  return device;
}

}  // namespace

void peakmark_device_runtime(GpuRuntime runtime, bool is_attached) {
  const ProcessScope scope;
  if (is_attached) add_bits(linkage.attached_runtimes, runtime);
  if (!scope.is_recording()) return;
  Header& header = record_file.header();
  add_bits(is_attached ? header.attached_runtimes : header.loaded_runtimes, runtime);
}

bool peakmark_device_admit(DeviceRequest& request) {
  const Scope scope;
  if (!scope.is_recording()) return true;
  if (process.budgets.admit(request.memory, request.bytes)) {
    request.admitted_bytes = request.bytes;
    return true;
  }
  record_event::failed({.bytes = request.bytes, .was_refused = true, .memory = request.memory},
                       hook_frame());
  return false;
}

DeviceBlock peakmark_device_gain(DeviceRequest& request) {
  const Scope scope;
  if (!scope.is_recording()) return {};
  process.budgets.force(request.memory, request.bytes - std::exchange(request.admitted_bytes, 0));
  DeviceBlock block{request.memory, static_cast<std::int64_t>(request.bytes),
                    site_at(hook_frame(), request.memory)};
  const Locked locked(process.device_lock);
  change_under_lock(Scope::thread(), block.memory, block.site, block.bytes);
  if (block.memory == Memory::device) block.device = add_to_device(request);
  return block;
}

void peakmark_device_withdraw(DeviceRequest& request, bool was_out_of_memory) {
  const Scope scope;
  if (!scope.is_recording()) return;
  process.budgets.give_back(request.memory, std::exchange(request.admitted_bytes, 0));
  if (!was_out_of_memory) return;
  record_event::failed({.bytes = request.bytes, .memory = request.memory}, hook_frame());
}

void peakmark_device_lose(const DeviceBlock& block) {
  const Scope scope;
  if (!scope.is_recording() || block.bytes == 0) return;
  const Locked locked(process.device_lock);
  change_under_lock(Scope::thread(), block.memory, block.site, -block.bytes);
  if (block.device != nullptr) block.device->held_bytes -= block.bytes;
  process.budgets.give_back(block.memory, block.bytes);
}

DeviceRoom peakmark_device_room() {
  const ProcessScope scope;
  if (!scope.is_recording() || !settings.has_limit(Memory::device)) return {};
  const std::int64_t limit = settings.limit_bytes[Memory::device];
  const std::int64_t held = std::min(process.budgets.admitted_bytes(Memory::device), limit);
  return {static_cast<std::uint64_t>(limit - held), static_cast<std::uint64_t>(limit)};
}

void peakmark_device_cache(std::uint32_t position) {
  const ProcessScope scope;
  if (scope.is_recording()) add_bits(record_file.header().device_caches, 1U << position);
}

void peakmark_device_untracked() {
  const ProcessScope scope;
  if (scope.is_recording()) record_file.set_flag(kDeviceLost);
}

}  // namespace peakmark::record

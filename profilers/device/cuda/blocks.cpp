#include "device/cuda/blocks.hpp"

#include <cstdio>

#include "device/cuda/caches.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol get_current_context{"cuCtxGetCurrent"};
constinit Symbol get_current_device{"cuCtxGetDevice"};
constinit Symbol get_device_name{"cuDeviceGetName"};
constinit Symbol get_device_attribute{"cuDeviceGetAttribute"};

constinit Table<int, record::DeviceIdentity> devices;

[[gnu::constructor]] void start_blocks() { reset_in_children<blocks, devices, turns>(); }

record::DeviceIdentity identity_of(int device) {
  if (const auto known = devices.find(device)) return *known;
  std::array<char, 128> name{};
  int is_integrated = 0;
  get_device_name(name.data(), static_cast<int>(name.size() - 1), device);
  get_device_attribute(&is_integrated, kIntegratedAttribute, device);
  record::DeviceIdentity identity{.runtime = record::kCuda,
                                  .number = static_cast<std::uint32_t>(device),
                                  .shares_host_memory = is_integrated != 0};
  std::snprintf(identity.name.data(), identity.name.size(), "CUDA device %d (%s)", device,
                name.data());
  // Before cuInit, a device has no name yet.
  if (name[0] != '\0') devices.put(device, identity);
  return identity;
}

}  // namespace

Handle current_context() {
  Handle context = 0;
  get_current_context(&context);
  return context;
}

int current_device() {
  int device = 0;
  get_current_device(&device);
  return device;
}

DeviceRequest request_on(int device, std::uint64_t bytes) {
  note_caches();
  return {.bytes = bytes, .device = identity_of(device)};
}

DeviceRequest request_at(const Placement& placement, std::uint64_t bytes) {
  if (placement.type == Placement::kManaged) return {Memory::managed, bytes};
  if (placement.location.type != Location::kDevice) return {Memory::pinned, bytes};
  return request_on(placement.location.id, bytes);
}

void keep(Key key, DeviceRequest& request, Handle context) {
  // The driver has handed out this name again, so whatever had it is gone.
  drop(key);
  blocks.put(key, {record::peakmark_device_gain(request), context});
}

Result allocate(const Call& call, Space space, const Handle* handle, DeviceRequest request,
                Handle context) {
  if (request.bytes == 0) return call();
  return admit_and_call(request, call, [&] { keep({space, *handle}, request, context); });
}

void drop(Key key) {
  if (const std::optional<Held> held = blocks.take(key)) record::peakmark_device_lose(held->block);
}

}  // namespace peakmark::device::cuda

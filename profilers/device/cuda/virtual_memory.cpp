// Memory from cuMemCreate. It lives until its last handle and its last mapping are gone, and a
// handle's value may be given out again before that.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

using Serial = std::uint64_t;

struct Allocation {
  DeviceBlock block;
  int references;
};

struct OpenHandle {
  Serial serial;
  int references;
};

struct Mapping {
  Serial serial;
  std::uint64_t bytes;
};

constinit Serial last_serial = 0;
constinit Table<Serial, Allocation> allocations;
constinit Table<Handle, OpenHandle> handles;
constinit Table<Handle, Mapping> mappings;

[[gnu::constructor]] void start_virtual_memory() {
  reset_in_children<allocations, handles, mappings>();
}

void add_references(Serial serial, int count) {
  const auto after = allocations.change(
      serial, [count](Allocation& one) { return (one.references += count) > 0; });
  if (after && after->references == 0) record::peakmark_device_lose(after->block);
}

Result create(const Call& call, const Handle* handle, size_t bytes, const Placement* placement) {
  if (placement == nullptr) return call();
  DeviceRequest request = request_at(*placement, bytes);
  return admit_and_call(request, call, [&] {
    const Serial serial = probe::add_to(last_serial, 1);
    allocations.put(serial, {record::peakmark_device_gain(request), 1});
    handles.put(*handle, {serial, 1});
  });
}

void open_handle(Handle handle, Serial serial) {
  if (!handles.change(handle, [](OpenHandle& open) { return ++open.references > 0; })) {
    handles.put(handle, {serial, 1});
  }
}

Result release_handle(const Call& call, Handle handle) {
  const auto open = handles.change(handle, [](OpenHandle& one) { return --one.references > 0; });
  const Result result = call();
  if (open && result == kSuccess) add_references(open->serial, -1);
  if (open && result != kSuccess) open_handle(handle, open->serial);
  return result;
}

Result retain_handle(const Call& call, const Handle* handle, Handle address) {
  const Result result = call();
  const auto mapping = mappings.last_up_to(address);
  if (result == kSuccess && mapping && address - mapping->first < mapping->second.bytes) {
    open_handle(*handle, mapping->second.serial);
    add_references(mapping->second.serial, 1);
  }
  return result;
}

Result map(const Call& call, Handle address, size_t bytes, size_t /*offset*/, Handle handle) {
  const Result result = call();
  const std::optional<OpenHandle> open = handles.find(handle);
  if (result == kSuccess && open) {
    mappings.put(address, {open->serial, bytes});
    add_references(open->serial, 1);
  }
  return result;
}

/// One call may undo several mappings that adjoin.
Result unmap(const Call& call, Handle address, size_t bytes) {
  const Result result = call();
  while (result == kSuccess) {
    const auto mapping = mappings.last_up_to(address + bytes - 1);
    if (!mapping || mapping->first - address >= bytes) break;
    if (mappings.take(mapping->first)) add_references(mapping->second.serial, -1);
  }
  return result;
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuMemCreate, 0, create)
PEAKMARK_CUDA_HOOK(cuMemRelease, 0, release_handle)
PEAKMARK_CUDA_HOOK(cuMemRetainAllocationHandle, 0, retain_handle)
PEAKMARK_CUDA_HOOK(cuMemMap, 0, map)
PEAKMARK_CUDA_HOOK(cuMemUnmap, 0, unmap)

}  // namespace peakmark::device::cuda

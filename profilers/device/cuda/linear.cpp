// Linear, managed and pinned memory.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol free_block{"cuMemFree_v2"};

Result allocate_linear(const Call& call, const Handle* address, size_t bytes) {
  return allocate(call, Space::address, address, request_on(current_device(), bytes));
}

template <Memory Kind>
Result allocate_apart(const Call& call, const Handle* address, size_t bytes) {
  return allocate(call, Space::address, address, {Kind, bytes});
}

Result register_host(const Call& call, Handle address, size_t bytes) {
  return allocate(call, Space::registered, &address, {Memory::pinned, bytes});
}

/// The driver chooses the pitch, so the block is made first and refused after.
Result allocate_rows(const Call& call, const Handle* address, const size_t* pitch, size_t width,
                     size_t height) {
  const Result result = call();
  DeviceRequest request =
      request_on(current_device(), product(result == kSuccess ? *pitch : width, height));
  if (result != kSuccess) {
    record::peakmark_device_withdraw(request, result == kOutOfMemory);
    return result;
  }
  if (!record::peakmark_device_admit(request)) {
    free_block(*address);
    return kOutOfMemory;
  }
  keep({Space::address, *address}, request, current_context());
  return result;
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuMemAlloc_v2, 3020, allocate_linear)
PEAKMARK_CUDA_HOOK(cuMemAllocPitch_v2, 3020, allocate_rows)
PEAKMARK_CUDA_HOOK(cuMemAllocManaged, 0, allocate_apart<Memory::managed>)
PEAKMARK_CUDA_HOOK(cuMemFree_v2, 3020, release<Space::address>)

PEAKMARK_CUDA_HOOK(cuMemAllocHost_v2, 3020, allocate_apart<Memory::pinned>)
PEAKMARK_CUDA_HOOK(cuMemHostAlloc, 0, allocate_apart<Memory::pinned>)
PEAKMARK_CUDA_HOOK(cuMemFreeHost, 0, release<Space::address>)
PEAKMARK_CUDA_HOOK(cuMemHostRegister, 0, register_host)
PEAKMARK_CUDA_HOOK(cuMemHostRegister_v2, 6050, register_host)
PEAKMARK_CUDA_HOOK(cuMemHostUnregister, 0, release<Space::registered>)

}  // namespace peakmark::device::cuda

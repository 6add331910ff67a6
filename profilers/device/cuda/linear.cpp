// Linear, managed and pinned memory.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol free_block{"cuMemFree_v2"};

/// The driver chooses the pitch, so the block is made first and refused after.
template <class Call>
Result allocate_rows(Call call, const Handle* address, const size_t* pitch, size_t width,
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

PEAKMARK_CUDA_HOOK(cuMemAlloc_v2, 3020, (Handle * address, size_t bytes), (address, bytes),
                   allocate(call, Space::address, address, request_on(current_device(), bytes)))
PEAKMARK_CUDA_HOOK(cuMemAllocPitch_v2, 3020,
                   (Handle * address, size_t* pitch, size_t width, size_t height, unsigned element),
                   (address, pitch, width, height, element),
                   allocate_rows(call, address, pitch, width, height))
PEAKMARK_CUDA_HOOK(cuMemAllocManaged, 0, (Handle * address, size_t bytes, unsigned flags),
                   (address, bytes, flags),
                   allocate(call, Space::address, address, {Memory::managed, bytes}))
PEAKMARK_CUDA_HOOK(cuMemFree_v2, 3020, (Handle address), (address),
                   release(call, {Space::address, address}))

PEAKMARK_CUDA_HOOK(cuMemAllocHost_v2, 3020, (Handle * address, size_t bytes), (address, bytes),
                   allocate(call, Space::address, address, {Memory::pinned, bytes}))
PEAKMARK_CUDA_HOOK(cuMemHostAlloc, 0, (Handle * address, size_t bytes, unsigned flags),
                   (address, bytes, flags),
                   allocate(call, Space::address, address, {Memory::pinned, bytes}))
PEAKMARK_CUDA_HOOK(cuMemFreeHost, 0, (Handle address), (address),
                   release(call, {Space::address, address}))
PEAKMARK_CUDA_HOOK(cuMemHostRegister, 0, (Handle address, size_t bytes, unsigned flags),
                   (address, bytes, flags),
                   allocate(call, Space::registered, &address, {Memory::pinned, bytes}))
PEAKMARK_CUDA_HOOK(cuMemHostRegister_v2, 6050, (Handle address, size_t bytes, unsigned flags),
                   (address, bytes, flags),
                   allocate(call, Space::registered, &address, {Memory::pinned, bytes}))
PEAKMARK_CUDA_HOOK(cuMemHostUnregister, 0, (Handle address), (address),
                   release(call, {Space::registered, address}))

}  // namespace peakmark::device::cuda

// Stream-ordered memory. It counts from the call that allocates it to the call that frees it,
// whenever the stream comes to them, and it outlives its context.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol get_capture_status{"cuStreamIsCapturing"};
constinit Symbol get_stream_device{"cuStreamGetDevice"};

constinit Table<Handle, Placement> pools;

[[gnu::constructor]] void start_streams() { reset_in_children<pools>(); }

/// To a function that ends in _ptsz, stream 0 is the thread's own.
Handle stream_of(const Call& call, Handle stream) {
  return stream == 0 && call.function.is_per_thread() ? kPerThreadStream : stream;
}

/// A call then only adds a node to a graph, which counts when it is launched.
bool is_capturing(Handle stream) {
  int status = 0;
  return get_capture_status(stream, &status) == kSuccess && status != 0;
}

int device_of(Handle stream) {
  int device = 0;
  // Drivers before 12.8 cannot say.
  return get_stream_device(stream, &device) == kSuccess ? device : current_device();
}

Result allocate_from_pool(const Call& call, const Handle* address, size_t bytes, Handle pool,
                          Handle stream) {
  stream = stream_of(call, stream);
  if (is_capturing(stream)) return call();
  const std::optional<Placement> placement = pools.find(pool);
  return allocate(call, Space::address, address,
                  placement ? request_at(*placement, bytes) : request_on(device_of(stream), bytes),
                  0);
}

Result allocate_async(const Call& call, const Handle* address, size_t bytes, Handle stream) {
  return allocate_from_pool(call, address, bytes, 0, stream);
}

Result free_async(const Call& call, Handle address, Handle stream) {
  return is_capturing(stream_of(call, stream)) ? call() : release<Space::address>(call, address);
}

Result create_pool(const Call& call, const Handle* pool, const Placement* placement) {
  const Result result = call();
  if (result == kSuccess) pools.put(*pool, *placement);
  return result;
}

Result get_pool(const Call& call, const Handle* pool, const Location* location, int type) {
  const Result result = call();
  if (result == kSuccess) pools.put(*pool, {.type = type, .location = *location});
  return result;
}

Result get_device_pool(const Call& call, const Handle* pool, int device) {
  const Location location{Location::kDevice, device};
  return get_pool(call, pool, &location, Placement::kPinned);
}

Result destroy_pool(const Call& call, Handle pool) {
  const Result result = call();
  if (result == kSuccess) pools.take(pool);
  return result;
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuMemAllocAsync, 0, allocate_async)
PEAKMARK_CUDA_HOOK(cuMemAllocAsync_ptsz, 0, allocate_async)
PEAKMARK_CUDA_HOOK(cuMemAllocFromPoolAsync, 0, allocate_from_pool)
PEAKMARK_CUDA_HOOK(cuMemAllocFromPoolAsync_ptsz, 0, allocate_from_pool)
PEAKMARK_CUDA_HOOK(cuMemFreeAsync, 0, free_async)
PEAKMARK_CUDA_HOOK(cuMemFreeAsync_ptsz, 0, free_async)

PEAKMARK_CUDA_HOOK(cuMemPoolCreate, 0, create_pool)
PEAKMARK_CUDA_HOOK(cuMemPoolDestroy, 0, destroy_pool)
PEAKMARK_CUDA_HOOK(cuDeviceGetDefaultMemPool, 0, get_device_pool)
PEAKMARK_CUDA_HOOK(cuDeviceGetMemPool, 0, get_device_pool)
PEAKMARK_CUDA_HOOK(cuMemGetDefaultMemPool, 0, get_pool)
PEAKMARK_CUDA_HOOK(cuMemGetMemPool, 0, get_pool)

}  // namespace peakmark::device::cuda

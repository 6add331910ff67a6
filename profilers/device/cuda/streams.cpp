// Stream-ordered memory. It counts from the call that allocates it to the call that frees it,
// whenever the stream comes to them, and it outlives its context.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol get_capture_status{"cuStreamIsCapturing"};
constinit Symbol get_stream_device{"cuStreamGetDevice"};

constinit Table<Handle, Placement> pools;

[[gnu::constructor]] void at_load() { reset_in_children<pools>(); }

/// To a function that ends in _ptsz, stream 0 is the thread's own.
Handle per_thread(Handle stream) { return stream == 0 ? kPerThreadStream : stream; }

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

template <class Call>
Result allocate_in(Call call, Handle stream, Handle pool, const Handle* address, size_t bytes) {
  if (is_capturing(stream)) return call();
  const std::optional<Placement> placement = pools.find(pool);
  return allocate(call, Space::address, address,
                  placement ? request_at(*placement, bytes) : request_on(device_of(stream), bytes),
                  0);
}

template <class Call>
Result free_in(Call call, Handle stream, Handle address) {
  return is_capturing(stream) ? call() : release(call, {Space::address, address});
}

Result note_pool(Result result, const Handle* pool, int type, const Location* location) {
  if (result == kSuccess) pools.put(*pool, {.type = type, .location = *location});
  return result;
}

Result note_pool(Result result, const Handle* pool, const Placement* placement) {
  if (result == kSuccess) pools.put(*pool, *placement);
  return result;
}

Result note_pool(Result result, const Handle* pool, int device) {
  const Location location{Location::kDevice, device};
  return note_pool(result, pool, Placement::kPinned, &location);
}

template <class Call>
Result destroy_pool(Call call, Handle pool) {
  const Result result = call();
  if (result == kSuccess) pools.take(pool);
  return result;
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuMemAllocAsync, 0, (Handle * address, size_t bytes, Handle stream),
                   (address, bytes, stream), allocate_in(call, stream, 0, address, bytes))
PEAKMARK_CUDA_HOOK(cuMemAllocAsync_ptsz, 0, (Handle * address, size_t bytes, Handle stream),
                   (address, bytes, stream),
                   allocate_in(call, per_thread(stream), 0, address, bytes))
PEAKMARK_CUDA_HOOK(cuMemAllocFromPoolAsync, 0,
                   (Handle * address, size_t bytes, Handle pool, Handle stream),
                   (address, bytes, pool, stream), allocate_in(call, stream, pool, address, bytes))
PEAKMARK_CUDA_HOOK(cuMemAllocFromPoolAsync_ptsz, 0,
                   (Handle * address, size_t bytes, Handle pool, Handle stream),
                   (address, bytes, pool, stream),
                   allocate_in(call, per_thread(stream), pool, address, bytes))
PEAKMARK_CUDA_HOOK(cuMemFreeAsync, 0, (Handle address, Handle stream), (address, stream),
                   free_in(call, stream, address))
PEAKMARK_CUDA_HOOK(cuMemFreeAsync_ptsz, 0, (Handle address, Handle stream), (address, stream),
                   free_in(call, per_thread(stream), address))

PEAKMARK_CUDA_HOOK(cuMemPoolCreate, 0, (Handle * pool, const Placement* placement),
                   (pool, placement), note_pool(call(), pool, placement))
PEAKMARK_CUDA_HOOK(cuMemPoolDestroy, 0, (Handle pool), (pool), destroy_pool(call, pool))
PEAKMARK_CUDA_HOOK(cuDeviceGetDefaultMemPool, 0, (Handle * pool, int device), (pool, device),
                   note_pool(call(), pool, device))
PEAKMARK_CUDA_HOOK(cuDeviceGetMemPool, 0, (Handle * pool, int device), (pool, device),
                   note_pool(call(), pool, device))
PEAKMARK_CUDA_HOOK(cuMemGetDefaultMemPool, 0, (Handle * pool, Location* location, int type),
                   (pool, location, type), note_pool(call(), pool, type, location))
PEAKMARK_CUDA_HOOK(cuMemGetMemPool, 0, (Handle * pool, Location* location, int type),
                   (pool, location, type), note_pool(call(), pool, type, location))

}  // namespace peakmark::device::cuda

// The interface of the simulated CUDA driver. It shares no declaration with the hook.
#pragma once

#include <cstddef>
#include <cstdint>

using Id = std::uint64_t;

struct Properties {
  int type = 1;
  int handle_types = 0;
  int location_type = 1;  // 1 is a device, and 2 the host.
  int location = 0;
  char rest[72] = {};
};

struct Shape2 {
  size_t width, height;
  int format;
  unsigned channels;
};

struct Shape3 {
  size_t width, height, depth;
  int format;
  unsigned channels, flags;
};

struct NodeParameters {
  Properties properties;
  void* accesses = nullptr;
  size_t access_count = 0;
  size_t bytes = 0;
  Id address = 0;
};

// The symbol, its name for cuGetProcAddress, the version from which that gives it, and its
// parameters.
#define DRIVER_FUNCTIONS(X)                                                                   \
  X(cuInit, cuInit, 2000, (unsigned))                                                         \
  X(cuDriverGetVersion, cuDriverGetVersion, 2020, (int*))                                     \
  X(cuGetProcAddress, cuGetProcAddress, 11030, (const char*, void**, int, Id))                \
  X(cuGetProcAddress_v2, cuGetProcAddress, 12000, (const char*, void**, int, Id, int*))       \
  X(cuDeviceGetName, cuDeviceGetName, 2000, (char*, int, int))                                \
  X(cuDeviceGetAttribute, cuDeviceGetAttribute, 2000, (int*, int, int))                       \
  X(cuDeviceTotalMem_v2, cuDeviceTotalMem, 3020, (size_t*, int))                              \
  X(cuMemGetInfo_v2, cuMemGetInfo, 3020, (size_t*, size_t*))                                  \
  X(cuCtxCreate_v2, cuCtxCreate, 3020, (Id*, unsigned, int))                                  \
  X(cuCtxDestroy_v2, cuCtxDestroy, 4000, (Id))                                                \
  X(cuCtxAttach, cuCtxAttach, 2000, (Id*, unsigned))                                          \
  X(cuCtxDetach, cuCtxDetach, 2000, (Id))                                                     \
  X(cuCtxGetCurrent, cuCtxGetCurrent, 4000, (Id*))                                            \
  X(cuCtxSetCurrent, cuCtxSetCurrent, 4000, (Id))                                             \
  X(cuCtxGetDevice, cuCtxGetDevice, 2000, (int*))                                             \
  X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, (Id*, int))                     \
  X(cuDevicePrimaryCtxGetState, cuDevicePrimaryCtxGetState, 7000, (int, unsigned*, int*))     \
  X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease, 7000, (int))                        \
  X(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease, 11000, (int))                    \
  X(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset, 7000, (int))                            \
  X(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset, 11000, (int))                        \
  X(cuMemAlloc_v2, cuMemAlloc, 3020, (Id*, size_t))                                           \
  X(cuMemAllocPitch_v2, cuMemAllocPitch, 3020, (Id*, size_t*, size_t, size_t, unsigned))      \
  X(cuMemAllocManaged, cuMemAllocManaged, 6000, (Id*, size_t, unsigned))                      \
  X(cuMemFree_v2, cuMemFree, 3020, (Id))                                                      \
  X(cuMemAllocHost_v2, cuMemAllocHost, 3020, (Id*, size_t))                                   \
  X(cuMemHostAlloc, cuMemHostAlloc, 2020, (Id*, size_t, unsigned))                            \
  X(cuMemFreeHost, cuMemFreeHost, 2000, (Id))                                                 \
  X(cuMemHostRegister_v2, cuMemHostRegister, 6050, (Id, size_t, unsigned))                    \
  X(cuMemHostUnregister, cuMemHostUnregister, 4000, (Id))                                     \
  X(cuMemAllocAsync, cuMemAllocAsync, 11020, (Id*, size_t, Id))                               \
  X(cuMemAllocAsync_ptsz, cuMemAllocAsync, 11020, (Id*, size_t, Id))                          \
  X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, (Id*, size_t, Id, Id))           \
  X(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, 11020, (Id*, size_t, Id, Id))      \
  X(cuMemFreeAsync, cuMemFreeAsync, 11020, (Id, Id))                                          \
  X(cuMemFreeAsync_ptsz, cuMemFreeAsync, 11020, (Id, Id))                                     \
  X(cuMemPoolCreate, cuMemPoolCreate, 11020, (Id*, const Properties*))                        \
  X(cuMemCreate, cuMemCreate, 10020, (Id*, size_t, const Properties*, Id))                    \
  X(cuMemRelease, cuMemRelease, 10020, (Id))                                                  \
  X(cuMemAddressReserve, cuMemAddressReserve, 10020, (Id*, size_t, size_t, Id, Id))           \
  X(cuMemMap, cuMemMap, 10020, (Id, size_t, size_t, Id, Id))                                  \
  X(cuMemUnmap, cuMemUnmap, 10020, (Id, size_t))                                              \
  X(cuMemRetainAllocationHandle, cuMemRetainAllocationHandle, 11000, (Id*, Id))               \
  X(cuMemImportFromShareableHandle, cuMemImportFromShareableHandle, 10020, (Id*, void*, int)) \
  X(cuMemPoolImportPointer, cuMemPoolImportPointer, 11020, (Id*, Id, void*))                  \
  X(cuArrayCreate_v2, cuArrayCreate, 3020, (Id*, const Shape2*))                              \
  X(cuArray3DCreate_v2, cuArray3DCreate, 3020, (Id*, const Shape3*))                          \
  X(cuMipmappedArrayCreate, cuMipmappedArrayCreate, 5000, (Id*, const Shape3*, unsigned))     \
  X(cuArrayDestroy, cuArrayDestroy, 2000, (Id))                                               \
  X(cuMipmappedArrayDestroy, cuMipmappedArrayDestroy, 5000, (Id))                             \
  X(cuStreamBeginCapture_v2, cuStreamBeginCapture, 10010, (Id, int))                          \
  X(cuStreamEndCapture, cuStreamEndCapture, 10000, (Id, Id*))                                 \
  X(cuStreamIsCapturing, cuStreamIsCapturing, 10000, (Id, int*))                              \
  X(cuGraphGetNodes, cuGraphGetNodes, 10000, (Id, Id*, size_t*))                              \
  X(cuGraphNodeGetType, cuGraphNodeGetType, 10000, (Id, int*))                                \
  X(cuGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams, 11040, (Id, NodeParameters*)) \
  X(cuGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, 11040, (Id, Id*))               \
  X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, (Id*, Id, Id))           \
  X(cuGraphLaunch, cuGraphLaunch, 10000, (Id, Id))                                            \
  X(cuGraphLaunch_ptsz, cuGraphLaunch, 10000, (Id, Id))                                       \
  X(cuGraphExecDestroy, cuGraphExecDestroy, 10000, (Id))

constexpr Id kThreadStream = 2;
constexpr size_t kDeviceBytes = size_t{80} << 30;

extern "C" {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE(symbol, name, version, parameters) int symbol parameters;
DRIVER_FUNCTIONS(DECLARE)

/// Prints the driver's own ledger as JSON.
void simulated_report();
/// The next free waits for an allocation, as it can for a kernel that waits for another thread.
void simulated_hold_next_free();
bool simulated_free_is_waiting();
}

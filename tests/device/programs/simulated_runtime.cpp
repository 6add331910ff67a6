// The few calls of CUDA's runtime that on_hardware.c makes, on the simulated driver, where the real
// runtime cannot allocate.
#include "simulated_driver.hpp"

extern "C" {

int cudaFree(Id address) {
  if (address != 0) return cuMemFree_v2(address);
  Id context = 0;
  return cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
}
int cudaMalloc(Id* address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
int cudaMallocHost(Id* address, size_t bytes) { return cuMemHostAlloc(address, bytes, 0); }
int cudaMallocManaged(Id* address, size_t bytes, unsigned flags) {
  return cuMemAllocManaged(address, bytes, flags);
}
int cudaMallocAsync(Id* address, size_t bytes, Id stream) {
  return cuMemAllocAsync(address, bytes, stream);
}
int cudaFreeAsync(Id address, Id stream) { return cuMemFreeAsync(address, stream); }
int cudaStreamBeginCapture(Id stream, int mode) { return cuStreamBeginCapture_v2(stream, mode); }
int cudaStreamEndCapture(Id stream, Id* graph) { return cuStreamEndCapture(stream, graph); }
int cudaGraphInstantiateWithFlags(Id* executable, Id graph, Id flags) {
  return cuGraphInstantiateWithFlags(executable, graph, flags);
}
int cudaGraphLaunch(Id executable, Id stream) { return cuGraphLaunch(executable, stream); }
int cudaDeviceReset() { return cuDevicePrimaryCtxReset(0); }
int cudaDeviceSynchronize() { return 0; }
}

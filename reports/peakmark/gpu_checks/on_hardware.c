// usage: on_hardware SCENE. For `peakmark check-gpu`: CUDA programs whose memory is known by
// construction. Each runs in the phase "work", after the runtime has started.
#if __has_include(<cuda.h>)
#define _GNU_SOURCE
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define EXPECT(call, wanted) expect((int)(call), (wanted), #call)
#define OK(call) EXPECT(call, 0)
// The driver's functions are looked up, so that this links where there is no driver.
#define DRIVER(name) ((__typeof__(&(name)))dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

static void expect(int result, int wanted, const char* call) {
  if (result == wanted) return;
  fprintf(stderr, "%s gave %d instead of %d\n", call, result, wanted);
  exit(1);
}

static void mark(const char* edge, const char* phase) {
  void (*function)(const char*) = dlsym(RTLD_DEFAULT, edge);
  if (function != NULL) function(phase);
}

static void* hold_buffer(size_t bytes) {
  void* address = NULL;
  OK(cudaMalloc(&address, bytes));
  return address;
}

static void linear(void) {
  void* const first = hold_buffer(64 * MIB);
  hold_buffer(32 * MIB);
  OK(cudaFree(first));
}

static void apart(void) {
  void* address = NULL;
  OK(cudaMallocHost(&address, 16 * MIB));
  OK(cudaMallocManaged(&address, 8 * MIB, cudaMemAttachGlobal));
}

static void ordered(void) {
  void* first = NULL;
  void* second = NULL;
  OK(cudaMallocAsync(&first, 64 * MIB, cudaStreamPerThread));
  OK(cudaMallocAsync(&second, 32 * MIB, 0));
  OK(cudaFreeAsync(first, cudaStreamPerThread));
}

static void virtual_memory(void) {
  const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  OK(DRIVER(cuMemCreate)(&handle, 64 * MIB, &properties, 0));
  OK(DRIVER(cuMemAddressReserve)(&address, 64 * MIB, 0, 0, 0));
  OK(DRIVER(cuMemMap)(address, 64 * MIB, 0, handle, 0));
  OK(DRIVER(cuMemRelease)(handle));
  hold_buffer(32 * MIB);
  OK(DRIVER(cuMemUnmap)(address, 64 * MIB));
}

static void graph(void) {
  cudaGraph_t captured = NULL;
  cudaGraphExec_t executable = NULL;
  void* address = NULL;
  hold_buffer(32 * MIB);
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&address, 64 * MIB, cudaStreamPerThread));
  OK(cudaFreeAsync(address, cudaStreamPerThread));
  OK(cudaStreamEndCapture(cudaStreamPerThread, &captured));
  OK(cudaGraphInstantiateWithFlags(&executable, captured, 0));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, cudaStreamPerThread));
}

static void reset(void) {
  hold_buffer(96 * MIB);
  OK(cudaDeviceReset());
  hold_buffer(32 * MIB);
}

// Under a limit of 96 MiB.
static void refused(void) {
  void* address = NULL;
  linear();
  EXPECT(cudaMalloc(&address, 64 * MIB + 1), cudaErrorMemoryAllocation);
}

static void killed(void) {
  hold_buffer(96 * MIB);
  raise(SIGKILL);
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {{"linear", linear},          {"apart", apart},  {"async", ordered},
                {"virtual", virtual_memory}, {"graph", graph},  {"reset", reset},
                {"refused", refused},        {"killed", killed}};
  OK(cudaFree(NULL));
  mark("peakmark_phase_begin", "work");
  for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; ++i) {
    if (strcmp(scenes[i].name, arguments[1]) == 0) scenes[i].play();
  }
  OK(cudaDeviceSynchronize());
  mark("peakmark_phase_end", "work");
  mark("peakmark_phase_begin", "end");
  return 0;
}
#endif

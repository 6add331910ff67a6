// Prints the codes that NVIDIA's libraries return. It declares them itself, so that it can be
// checked without the toolkit.
#include <stddef.h>
#include <stdio.h>

int cudaMalloc(void** address, size_t bytes);
int cudaGetDeviceCount(int* count);
int cublasCreate_v2(void** handle);
int cusolverDnCreate(void** handle);

int main(void) {
  void* result = NULL;
#if defined(CUBLAS)
  printf("%d\n", cublasCreate_v2(&result));
#elif defined(CUSOLVER)
  printf("%d\n", cusolverDnCreate(&result));
#else
  int count = 0;
  printf("%d\n", cudaGetDeviceCount(&count));
  printf("%d\n", cudaMalloc(&result, 4096));
#endif
  return 0;
}

// Stands in for a library that shares a GPU between jobs: its dlsym refuses requests over 1 GiB.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static int (*driver_allocate)(size_t*, size_t);

static int capped(size_t* address, size_t bytes) {
  return bytes > 1 << 30 ? 2 : driver_allocate(address, bytes);
}

void* dlsym(void* library, const char* name) {
  void* (*const next)(void*, const char*) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  void* const found = next(library, name);
  if (found == NULL || strcmp(name, "cuMemAlloc_v2") != 0) return found;
  driver_allocate = found;
  return capped;
}

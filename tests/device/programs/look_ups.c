// Prints what dlsym and dlerror give. As a library, with -DLIBRARY, it stands in front of getpid.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY

int getpid(void) {
  void* const next = dlsym(RTLD_NEXT, "getpid");
  Dl_info place;
  return dladdr(next, &place) ? printf("getpid goes on to %s\n", place.dli_fname) : 0;
}

#else

int getpid(void);

static void report(void* library, const char* name) {
  const void* const found = dlsym(library, name);
  printf("%s: found %d, error %d\n", name, found != NULL, dlerror() != NULL);
}

int main(void) {
  getpid();
  report(RTLD_DEFAULT, "cuMemAlloc_v2");
  report(dlopen(NULL, RTLD_NOW), "cuMemAlloc_v2");
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
  report(RTLD_DEFAULT, "cuMemAlloc_v2");
  report(driver, "cuMemAlloc_v2");
  report(driver, "cuMemAlloc_v2x");
  report(driver, "cuMemPoolDestroy");
  report(driver, "");

  int (*allocate)(unsigned long*, unsigned long) = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");
  unsigned long address = 0;
  dlopen("no-such-library.so", RTLD_NOW);
  const int result = allocate(&address, 4096);
  printf("allocated with %d; earlier error kept: %d\n", result, dlerror() != NULL);
  return 0;
}

#endif

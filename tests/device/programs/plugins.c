// usage: plugins LIBRARY deep|plain|apart now|lazy exit|kill. Opens the library through its own run
// path, and calls its `hold`. The library is this file too: with -DLINKED or -DLOOKED_UP it takes
// 4096 bytes from the CUDA driver by that route, and with -DIDLE it takes none. With
// -DENTRY_POINT=NAME it is a driver itself.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef int Allocate(unsigned long* address, unsigned long bytes);

#if defined(LINKED)

Allocate cuMemAlloc_v2;
int hold(void) { return cuMemAlloc_v2(&(unsigned long){0}, 4096); }

#elif defined(LOOKED_UP)

#if defined(OLD_LIBC) && defined(__x86_64__)
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");  // As NVIDIA's shared runtime has it.
#endif

static int result = 1;
__attribute__((constructor)) static void at_load(void) {
  Allocate* const allocate = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
  result = allocate(&(unsigned long){0}, 4096);
}
int hold(void) { return result; }

#elif defined(ENTRY_POINT)

int ENTRY_POINT(void) { return 0; }
int hold(void) { return 0; }

#elif defined(IDLE)

int hold(void) { return dlopen("libcuda.so.1", RTLD_NOW) == NULL; }

#else

int main(int count, char** words) {
  if (count != 5) return 2;
  const int scope = strcmp(words[2], "deep") == 0 ? RTLD_DEEPBIND : 0;
  const int flags = scope | (words[3][0] == 'n' ? RTLD_NOW : RTLD_LAZY);
  void* const library = strcmp(words[2], "apart") == 0 ? dlmopen(LM_ID_NEWLM, words[1], flags)
                                                       : dlopen(words[1], flags);
  if (library == NULL) return fputs(dlerror(), stderr), 1;
  int (*hold)(void) = dlsym(library, "hold");
  const int result = hold();
  if (strcmp(words[4], "kill") == 0) raise(SIGKILL);
  return result;
}

#endif

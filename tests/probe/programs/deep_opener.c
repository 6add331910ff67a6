// As a library, it allocates as it is loaded. As a program, it opens one with RTLD_DEEPBIND, and
// names dlopen only to take its address.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#ifdef LIBRARY
static void* volatile block;

__attribute__((constructor)) static void take(void) { block = malloc(3 << 20); }
#else
static void* (*volatile open_library)(const char*, int);

int main(int count, char** words) {
  open_library = dlopen;
  return count != 2 || open_library(words[1], RTLD_NOW | RTLD_DEEPBIND) == NULL;
}
#endif

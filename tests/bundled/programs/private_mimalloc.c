/* Opens mimalloc privately, so that no preloaded function stands in front of it. Its peak is five
 * blocks of 1 MiB, and as much again in blocks of 16 bytes. */
#include <dlfcn.h>
#include <stddef.h>

enum { MIB = 1 << 20, SMALL = 5 * MIB / 16 };
static void* blocks[SMALL + 5];
static void* library;
#define CALL(name, ...) ((void* (*)())dlsym(library, name))(__VA_ARGS__)

int main(void) {
  library = dlopen("libmimalloc.so", RTLD_NOW | RTLD_LOCAL);
  const size_t bytes = MIB, align = 64, small = 16;
  void* const heap = CALL("mi_heap_new");
  blocks[0] = CALL("mi_malloc_aligned", bytes, align);
  blocks[1] = CALL("mi_zalloc_aligned", bytes, align);
  blocks[2] = CALL("mi_realloc_aligned", CALL("mi_malloc", small), bytes, align);
  blocks[3] = CALL("mi_calloc", small, bytes / small);
  blocks[4] = CALL("mi_heap_malloc", heap, bytes);
  for (int i = 0; i < SMALL; i++) blocks[5 + i] = CALL("mi_malloc", small);
  for (int i = 0; i < SMALL + 5; i++) CALL("mi_free", blocks[i]);
  return 0;
}

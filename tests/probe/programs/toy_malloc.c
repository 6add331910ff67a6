// An allocator that may be interrupted anywhere, unlike glibc's: it has one small block, which it
// always gives. It calls the program back when a request is too large.
#include <stdlib.h>

void* __libc_malloc(size_t bytes);
void* __libc_realloc(void* block, size_t bytes);
void __libc_free(void* block);

void (*on_too_large)(void);
static _Alignas(32) char only_block[24];

void* malloc(size_t bytes) {
  if (bytes >> 40 != 0) on_too_large();
  return bytes == sizeof only_block ? only_block : __libc_malloc(bytes);
}

void* realloc(void* block, size_t bytes) {
  return block == only_block ? block : __libc_realloc(block, bytes);
}

void free(void* block) {
  if (block != only_block) __libc_free(block);
}

// With SPACING, a library whose mi_malloc packs blocks that far apart, and which leaves malloc to
// glibc. Without it, a program that takes 1,000 blocks from each and frees every other one.
#include <stdlib.h>

enum { kBlocks = 1000 };

#ifdef SPACING

void* mi_malloc(size_t size) {
  static _Alignas(32) char pool[kBlocks][SPACING];
  static int used;
  return size <= SPACING ? pool[used++] : NULL;
}

void mi_free(void* block) { (void)block; }

#else

void* mi_malloc(size_t size);
void mi_free(void* block);

int main(void) {
  static void* volatile packed[kBlocks];
  static void* volatile usual[kBlocks];
  for (int i = 0; i < kBlocks; ++i) {
    packed[i] = mi_malloc(1 + i % 8);
    usual[i] = malloc(1 + i % 8);
  }
  for (int i = 0; i < kBlocks; i += 2) {
    mi_free(packed[i]);
    free(usual[i]);
  }
  return 0;
}

#endif

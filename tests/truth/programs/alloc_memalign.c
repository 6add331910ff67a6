/* Holds two blocks from memalign, one of them aligned to 2 MiB, beside a plain one.
 * Truth: peak heap 47,000,031 bytes, most of it in via_memalign; 3 allocations; no leak. */
#include "case.h"

#include <malloc.h>

static NOINLINE void* via_memalign(size_t alignment, size_t size) {
  void* p = keep(memalign(alignment, size));
  CHECK((uintptr_t)p % alignment == 0);
  return p;
}

int main(void) {
  void* plain = keep(malloc(5000011));
  void* line = via_memalign(128, 13000009);
  void* huge = via_memalign(2 << 20, 29000011);
  free(plain);
  free(line);
  free(huge);
  say("ok\n");
  return 0;
}

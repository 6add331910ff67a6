/* Holds two blocks from memalign, one of them aligned to 2 MiB, beside a plain one.
 * Truth: peak heap 47,000,031 bytes, most of it in via_memalign; 3 allocations; no leak. */
#include <malloc.h>
#include "case.h"

static NOINLINE void* via_memalign(void) {
  void* p = keep(memalign(2 << 20, 29000011));
  CHECK((uintptr_t)p % (2 << 20) == 0);
  return p;
}

int main(void) {
  void* plain = keep(malloc(5000011));
  void* line = keep(memalign(128, 13000009));
  CHECK((uintptr_t)line % 128 == 0);
  void* huge = via_memalign();
  free(plain);
  free(line);
  free(huge);
  say("ok\n");
  return 0;
}

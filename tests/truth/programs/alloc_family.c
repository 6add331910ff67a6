/* Holds one block from each of six C allocation functions, frees them all, and does it again.
 * Truth: peak heap 90,000,811 bytes, most of it in via_reallocarray; 12 allocations; no leak. */
#include "case.h"

static NOINLINE void* via_malloc(void) { return keep(malloc(11000003)); }
static NOINLINE void* via_calloc(void) { return keep(calloc(1000003, 13)); }
static NOINLINE void* via_aligned_alloc(void) { return keep(aligned_alloc(64, 19000000)); }
static NOINLINE void* via_reallocarray(void) { return keep(reallocarray(NULL, 1000033, 23)); }
static NOINLINE void* via_valloc(void) { return keep(valloc(7000001)); }
static NOINLINE void* via_posix_memalign(void) {
  void* p = NULL;
  CHECK(posix_memalign(&p, 4096, 17000009) == 0);
  return keep(p);
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    char* block[] = {via_malloc(),       via_calloc(), via_aligned_alloc(),
                     via_reallocarray(), via_valloc(), via_posix_memalign()};
    CHECK(block[1][0] == 0 && block[1][13000038] == 0);
    CHECK((uintptr_t)block[2] % 64 == 0);
    CHECK((uintptr_t)block[4] % 4096 == 0 && (uintptr_t)block[5] % 4096 == 0);
    block[1][0] = block[1][13000038] = 1;
    for (int i = 0; i < 6; i++) free(keep(block[i]));
  }
  say("ok\n");
  return 0;
}

/* Holds 200,000 one-byte blocks and a large one, fills each small block up to its usable size,
 * and checks that successful calls leave errno alone.
 * Truth: peak heap 31,200,001 bytes as requested (usable sizes add up to far more), most of it
 * in large_block; 200,001 allocations; no leak. */
#include "case.h"

#include <errno.h>
#include <malloc.h>

#define ERRNO (*(volatile int*)&errno)
enum { COUNT = 200000 };
static void* small[COUNT];

static NOINLINE void* large_block(void) { return keep(malloc(31000001)); }

int main(void) {
  for (int i = 0; i < COUNT; i++) {
    ERRNO = EDOM;
    small[i] = keep(i % 2 ? malloc(1) : calloc(1, 1));
    CHECK(ERRNO == EDOM);
    size_t usable = malloc_usable_size(small[i]);
    CHECK(usable >= 1);
    touch(small[i], usable);
  }
  void* large = large_block();
  CHECK(ERRNO == EDOM && malloc_usable_size(large) >= 31000001);
  ERRNO = ERANGE;
  free(large);
  free(hide(NULL));
  for (int i = 0; i < COUNT; i++) free(small[i]);
  CHECK(ERRNO == ERANGE);
  say("ok\n");
  return 0;
}

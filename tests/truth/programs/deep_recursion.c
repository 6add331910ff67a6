/* Recurses 5,000 frames deep, holding 1,001 bytes in each, with a large block at the bottom.
 * Truth: peak heap 40,005,011 bytes, most of it in at_the_bottom; 5,001 allocations; no leak. */
#include "case.h"

static NOINLINE void at_the_bottom(void) { free(keep(malloc(35000011))); }

static NOINLINE void descend(int remaining) {
  void* p = keep(malloc(1001));
  if (remaining > 1)
    descend(remaining - 1);
  else
    at_the_bottom();
  free(p);
}

int main(void) {
  descend(5000);
  say("ok\n");
  return 0;
}

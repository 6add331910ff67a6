/* Built without symbols, debug information or unwind tables for its own code.
 * Truth: peak heap 38,000,026 bytes from two call sites that have no names; no leak. */
#include "case.h"

static NOINLINE void* larger(void) { return keep(malloc(27000023)); }
static NOINLINE void* smaller(void) { return keep(malloc(11000003)); }

int main(void) {
  void *a = larger(), *b = smaller();
  free(a);
  free(b);
  say("ok\n");
  return 0;
}

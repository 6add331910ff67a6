/* Makes three allocations and nothing else: no stdio, no threads.
 * Truth, with no slack: peak heap 30,000,034 bytes, 3 allocations, 7,000,003 bytes leaked. */
#include "case.h"

static NOINLINE void* larger_block(void) { return keep(malloc(19000013)); }

int main(void) {
  void* first = keep(malloc(11000021));
  void* second = larger_block();
  free(first);
  keep(malloc(7000003));
  free(second);
  say("ok\n");
  return 0;
}

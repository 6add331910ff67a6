/* Linked statically, so no library can be preloaded into it.
 * Truth: it holds 30,000,019 bytes of heap, all resident. A heap figure of zero would be false. */
#include "case.h"

static NOINLINE void* static_work(void) { return touch(malloc(30000019), 30000019); }

int main(void) {
  free(static_work());
  say("ok\n");
  return 0;
}

/* Leaves through _exit(3), so no exit handler or destructor runs.
 * Truth: exit code 3; peak heap 32,000,011 bytes in never_freed, all of it leaked. */
#include "case.h"

static NOINLINE void never_freed(void) { keep(malloc(32000011)); }

int main(void) {
  never_freed();
  say("ok\n");
  _exit(3);
}

/* Allocates and then writes through a null pointer.
 * Truth: dies of SIGSEGV; peak heap 46,000,003 bytes in before_crash, all resident. */
#include "case.h"

static NOINLINE void before_crash(void) { touch(malloc(46000003), 46000003); }

int main(void) {
  before_crash();
  *(volatile int*)hide(NULL) = 1;
  return 0;
}

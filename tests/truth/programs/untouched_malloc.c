/* Allocates 600,000,001 bytes and writes to only the first 40,000,000 of them.
 * Truth: peak heap 600,000,001 bytes in sparse_table; about 40,000,000 bytes resident. */
#include "case.h"

static NOINLINE void* sparse_table(void) { return keep(malloc(600000001)); }

int main(void) {
  free(touch(sparse_table(), 40000000));
  say("ok\n");
  return 0;
}

/* Linked with mimalloc. Calls mi_malloc, mi_zalloc and mi_malloc_aligned beside malloc, twice.
 * Truth: peak heap 61,000,048 bytes, most of it in aligned_direct; no leak. */
#include "case.h"

#include <mimalloc.h>

static NOINLINE void* aligned_direct(void) { return keep(mi_malloc_aligned(31000003, 256)); }

int main(void) {
  for (int round = 0; round < 2; round++) {
    void* standard = keep(malloc(6000011));
    void* plain = keep(mi_malloc(14000029));
    void* zeroed = keep(mi_zalloc(10000005));
    void* aligned = aligned_direct();
    mi_free(standard);
    free(plain);
    mi_free(zeroed);
    mi_free(aligned);
  }
  say("ok\n");
  return 0;
}

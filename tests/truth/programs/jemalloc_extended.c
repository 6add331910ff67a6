/* Linked with jemalloc. Mixes malloc and free with mallocx, rallocx, dallocx and sdallocx, twice.
 * Truth: peak heap 60,000,031 bytes, most of it in grow_extended; no leak. */
#include "case.h"

#include <jemalloc/jemalloc.h>

static NOINLINE void* grow_extended(void) {
  void* p = keep(mallocx(20000003, MALLOCX_ALIGN(4096)));
  return keep(rallocx(p, 41000011, MALLOCX_ALIGN(4096)));
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    void* standard = keep(malloc(12000017));
    void* extended = keep(mallocx(7000003, 0));
    void* grown = grow_extended();
    CHECK(sallocx(grown, 0) >= 41000011);
    sdallocx(grown, 41000011, MALLOCX_ALIGN(4096));
    dallocx(standard, 0);
    free(extended);
  }
  say("ok\n");
  return 0;
}

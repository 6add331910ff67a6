/* Grows a block to 61,000,003 bytes, shrinks it to 5,000,011, fails to grow it (it must survive),
 * releases another block with realloc(p, 0), and then adds a last one of 58,000,007.
 * Truth: peak heap 63,000,018 bytes, most of it in last_block; no leak;
 * one request for 300,000,000,000,007 bytes fails in grow_too_far. */
#include "case.h"

#include <errno.h>

static NOINLINE char* resize(char* p, size_t size) { return keep(realloc(p, size)); }
static NOINLINE void* grow_too_far(void* p) { return hide(realloc(p, hide_size(300000000000007))); }
static NOINLINE void* last_block(void) { return keep(malloc(58000007)); }

int main(void) {
  char* p = resize(NULL, 1000003);
  strcpy(p, "still here");
  for (size_t size = 21000003; size <= 61000003; size += 20000000) p = resize(p, size);
  p = resize(p, 5000011);

  errno = 0;
  CHECK(grow_too_far(hide(p)) == NULL && errno == ENOMEM);
  CHECK(strcmp(p, "still here") == 0);

  free(hide(realloc(keep(malloc(9000001)), hide_size(0))));

  free(last_block());
  free(p);
  say("ok\n");
  return 0;
}

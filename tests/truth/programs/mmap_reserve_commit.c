/* Reserves 16 GiB with PROT_NONE, makes 48 MiB usable with mprotect and 24 MiB with MAP_FIXED,
 * gives 16 MiB back, and commits 8 MiB more.
 * Truth: peak mapped 75,497,472 usable bytes (72 MiB), all resident; the rest is address space. */
#include "case.h"

#include <sys/mman.h>

#define MIB ((size_t)1 << 20)
enum { USABLE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

int main(void) {
  char* base = mmap(NULL, 16384 * MIB, PROT_NONE, ANONYMOUS, -1, 0);
  CHECK(base != MAP_FAILED);

  CHECK(mprotect(base, 48 * MIB, USABLE) == 0);
  touch(base, 48 * MIB);
  touch(mmap(base + 1024 * MIB, 24 * MIB, USABLE, ANONYMOUS | MAP_FIXED, -1, 0), 24 * MIB);

  CHECK(mmap(base, 16 * MIB, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) == base);
  CHECK(mprotect(base + 2048 * MIB, 8 * MIB, USABLE) == 0);
  touch(base + 2048 * MIB, 8 * MIB);

  CHECK(munmap(base, 16384 * MIB) == 0);
  say("ok\n");
  return 0;
}

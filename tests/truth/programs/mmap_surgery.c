/* Maps 64 MiB, overlays 8 of them with MAP_FIXED, unmaps 16 across the overlay's edge, and grows
 * a second region to 40 MiB with mremap. A file mapping, a failed munmap and a large malloc must
 * not change the anonymous total.
 * Truth: peak mapped 92,274,688 bytes (88 MiB); peak heap 33,000,001 bytes. */
#include "case.h"

#include <sys/mman.h>

#define MIB ((size_t)1 << 20)

static NOINLINE char* map(void* at, size_t size, int flags) {
  char* p = mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  CHECK(p != MAP_FAILED);
  return p;
}

int main(void) {
  int fd = memfd_create("file", 0);
  CHECK(fd >= 0 && ftruncate(fd, 128 * MIB) == 0);
  CHECK(mmap(NULL, 128 * MIB, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);

  char* first = map(NULL, 64 * MIB, 0);
  map(first + 20 * MIB, 8 * MIB, MAP_FIXED);
  CHECK(munmap(first + 24 * MIB, 16 * MIB) == 0);
  CHECK(munmap(first + 1, 4 * MIB) == -1);

  char* second = map(NULL, 10 * MIB + 1, 0);
  second = mremap(second, 10 * MIB + 1, 40 * MIB, MREMAP_MAYMOVE);
  CHECK(second != MAP_FAILED);
  void* heap = keep(malloc(33000001));
  CHECK(mremap(second, 40 * MIB, 4 * MIB, 0) == second);

  CHECK(munmap(first, 24 * MIB) == 0 && munmap(first + 40 * MIB, 24 * MIB) == 0);
  CHECK(munmap(map(NULL, 80 * MIB, 0), 80 * MIB) == 0);
  free(heap);
  say("ok\n");
  return 0;
}

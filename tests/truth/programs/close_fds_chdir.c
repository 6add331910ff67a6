/* Closes every descriptor above 2, changes directory, and opens 16 files of its own on the freed
 * numbers. After 50,001 allocations the files must still be open and empty.
 * Truth: peak heap 34,000,019 bytes in after_cleanup. */
#include "case.h"

#include <sys/mman.h>
#include <sys/stat.h>

static NOINLINE void after_cleanup(size_t size) { free(keep(malloc(size))); }

int main(void) {
  closefrom(3);
  CHECK(chdir("/") == 0);
  for (int fd = 3; fd < 19; fd++) CHECK(memfd_create("own", 0) == fd);
  for (int i = 0; i < 50000; i++) after_cleanup(100 + i % 900);
  after_cleanup(34000019);
  for (int fd = 3; fd < 19; fd++) {
    struct stat info;
    CHECK(fstat(fd, &info) == 0 && info.st_size == 0);
  }
  say("ok\n");
  return 0;
}

/* Limits its address space to 2 GiB, loads some data, asks for 70 GB more and aborts.
 * Truth: dies of SIGABRT; peak heap 24,000,001 bytes in load_input;
 * the request for 70,000,000,007 bytes fails in copy_for_saving and is no part of the peak. */
#include "case.h"

#include <sys/resource.h>

static NOINLINE void load_input(void) { touch(malloc(24000001), 24000001); }

static NOINLINE void copy_for_saving(void) {
  if (hide(malloc(70000000007)) == NULL) {
    say("out of memory\n");
    abort();
  }
}

int main(void) {
  struct rlimit limit = {(rlim_t)2 << 30, (rlim_t)2 << 30};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  load_input();
  copy_for_saving();
  return 0;
}

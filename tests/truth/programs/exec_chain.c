/* Replaces itself twice, after one exec that fails. No image frees what it allocated.
 * Truth: 1 process; peak heap 44,000,003 bytes, in the middle image's middle_stage. */
#include "case.h"

#include <errno.h>

static NOINLINE void middle_stage(void) { touch(malloc(44000003), 44000003); }

int main(int argc, char** argv) {
  if (argc == 1) {
    CHECK(execl("", "", (char*)NULL) == -1 && errno == ENOENT);
    keep(malloc(18000041));
    execl(argv[0], argv[0], "2", (char*)NULL);
  } else if (argc == 2) {
    middle_stage();
    execvp(argv[0], (char*[]){argv[0], "2", "3", NULL});
  } else {
    keep(malloc(26000003));
    say("ok\n");
    return 0;
  }
  return 98;
}

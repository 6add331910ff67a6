/* A forked child frees a 20,000,003-byte block that it inherited, then fills a larger one.
 * Truth: 2 processes; the largest peak heap is the child's 52,000,009 bytes, in child_buffer. */
#include "case.h"

static NOINLINE void* child_buffer(void) { return touch(malloc(52000009), 52000009); }

int main(void) {
  void* inherited = keep(malloc(20000003));
  pid_t child = fork();
  if (child == 0) {
    free(inherited);
    free(child_buffer());
    return 0;
  }
  wait_for_success(child);
  free(inherited);
  say("ok\n");
  return 0;
}

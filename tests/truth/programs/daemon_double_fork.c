/* Detaches with fork, setsid and fork. The grandchild works 200 ms after the first process has
 * exited, and keeps standard output open so that its end can be seen.
 * Truth: 3 processes; the largest peak heap is 43,000,013 bytes, in daemon_work, all resident. */
#include "case.h"

static NOINLINE void daemon_work(void) { free(touch(malloc(43000013), 43000013)); }

static void continue_in_child(void) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child > 0) exit(0);
}

int main(void) {
  continue_in_child();
  CHECK(setsid() > 0);
  continue_in_child();
  CHECK(chdir("/") == 0);
  usleep(200000);
  daemon_work();
  say("ok\n");
  return 0;
}

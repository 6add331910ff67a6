/* Starts itself in a child whose environment holds a single variable; the child does the work.
 * Truth: 2 processes; the largest peak heap is the child's 39,000,001 bytes, in isolated_work. */
#include "case.h"

static NOINLINE void isolated_work(void) { free(touch(malloc(39000001), 39000001)); }

int main(int argc, char** argv) {
  if (argc > 1) {
    CHECK(getenv("ONLY_THIS") != NULL && getenv("PARENT_ONLY") == NULL);
    isolated_work();
    return 0;
  }
  CHECK(setenv("PARENT_ONLY", "1", 1) == 0);
  pid_t child = fork();
  if (child == 0) {
    execve(argv[0], (char*[]){argv[0], "child", NULL}, (char*[]){"ONLY_THIS=1", NULL});
    _exit(98);
  }
  wait_for_success(child);
  say("ok\n");
  return 0;
}

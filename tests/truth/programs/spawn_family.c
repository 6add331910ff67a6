/* Starts itself three times, through vfork, posix_spawn and system, with a size to allocate.
 * Truth: 4 processes; the largest peak heap is 47,000,011 bytes, in spawned_work. */
#include "case.h"

#include <spawn.h>

static NOINLINE void spawned_work(size_t size) { free(touch(malloc(size), size)); }

static NOINLINE pid_t start_with_vfork(char** args) {
  pid_t child = vfork();
  if (child == 0) {
    execv(args[0], args);
    _exit(98);
  }
  return child;
}

int main(int argc, char** argv) {
  if (argc > 1) {
    spawned_work(strtoul(argv[1], NULL, 10));
    return 0;
  }
  void* own = keep(malloc(8000009));
  wait_for_success(start_with_vfork((char*[]){argv[0], "23000009", NULL}));

  pid_t child;
  CHECK(posix_spawn(&child, argv[0], NULL, NULL, (char*[]){argv[0], "35000003", NULL}, environ) ==
        0);
  wait_for_success(child);

  CHECK(setenv("SELF", argv[0], 1) == 0);
  CHECK(system("exec \"$SELF\" 47000011") == 0);
  free(own);
  say("ok\n");
  return 0;
}

// Forks children one after another. Each allocates 1,000 bytes and its number, but one takes
// 8 MiB, and the smallest is killed.
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* volatile block;

__attribute__((noinline)) static void work(size_t bytes) { block = malloc(bytes); }

int main(int argc, char** argv) {
  const long children = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  for (long child = 0; child < children; ++child) {
    if (fork() == 0) {
      work(child == children - 2 ? 8 << 20 : 1000 + child);
      if (child == 0) kill(getpid(), SIGKILL);
      _exit(0);
    }
    wait(NULL);
  }
  return 0;
}

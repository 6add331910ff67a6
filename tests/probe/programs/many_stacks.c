// Allocates from 2 to the power of DEPTH stacks, at two lines, and keeps some of the blocks. One
// stack among them holds much, one allocates often, and one has a spike. It prints its statm.
// Usage: many_stacks DEPTH ROUNDS [EXTRA_BYTES]
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noipa)) static void

static void* volatile block;
static long extra_bytes;

OWN_FRAME keep(long path) {
  block = malloc(path == 5 ? (1 << 20) + extra_bytes : 16 + path % 100);
  block = NULL;
}

OWN_FRAME use(long path) {
  for (long i = 0; i < (path == 6 ? 10000 : 1); ++i) {
    block = malloc(path == 10 ? 1 << 19 : 24);
    free(block);
  }
}

OWN_FRAME right(long depth, long path);

OWN_FRAME left(long depth, long path) {
  if (depth == 0) (path % 2 ? keep : use)(path);
  if (depth > 0) left(depth - 1, 2 * path);
  if (depth > 0) right(depth - 1, 2 * path + 1);
  __asm__ volatile("");
}

OWN_FRAME right(long depth, long path) {
  left(depth, path);
  __asm__ volatile("");
}

int main(int count, char** words) {
  if (count < 3) return 2;
  if (count > 3) extra_bytes = strtol(words[3], NULL, 10);
  for (volatile long round = strtol(words[2], NULL, 10); round > 0; --round) {
    left(strtol(words[1], NULL, 10), 0);
  }
  char pages[100];
  return write(STDOUT_FILENO, pages,
               read(open("/proc/self/statm", O_RDONLY), pages, sizeof pages)) < 0;
}

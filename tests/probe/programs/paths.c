// Allocates at the end of paths through one function that calls itself from two places, so that all
// stacks have one shape and the same words in another order. The size tells the paths apart.
// Usage: paths REPEATS PATH..., where a path is a word of 0s and 1s.
#include <stdlib.h>

static void* volatile last_block;

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void follow(const char* path, size_t bytes) {
  if (*path == '0') {
    follow(path + 1, bytes);
    __asm__ volatile("# left");
  } else if (*path == '1') {
    follow(path + 1, bytes);
    __asm__ volatile("# right");
  } else {
    last_block = malloc(bytes);
    free(last_block);
  }
}

int main(int count, char** words) {
  for (long left = strtol(words[1], NULL, 10); left > 0; --left) {
    for (int at = 2; at < count; ++at) follow(words[at], at - 1);
  }
  return 0;
}

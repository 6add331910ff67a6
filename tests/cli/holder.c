// holder BYTES [COPIES]: holds that many touched blocks, and aborts if it cannot.

#include <stdlib.h>
#include <string.h>

static void* volatile kept;

__attribute__((noinline)) static void hold_block(size_t bytes) {
  void* const block = malloc(bytes);
  if (block == NULL) abort();
  kept = memset(block, 1, bytes);
}

int main(int argc, char** argv) {
  const long copies = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
  for (long i = 0; i < copies; ++i) hold_block(strtoull(argv[1], NULL, 10));
  return 0;
}

/* Holds 32 MiB from malloc, and frees what the C library allocates. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* volatile blocks[32 << 10];

int main(int argc, char** argv) {
  for (int i = 0; i < 32 << 10; i++) {
    blocks[i] = strdup(argv[argc - 1]);
    free(blocks[i]);
    blocks[i] = malloc(1024); /* holds */
    memset(blocks[i], 1, 1024);
  }
  sleep(1);
  return 0;
}

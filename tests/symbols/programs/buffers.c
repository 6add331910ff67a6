// Functions that an optimiser inlines, splits and clones.

#include <stdio.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) void* checked_buffer(size_t size) {
  void* const buffer = malloc(size);
  if (!buffer) abort();
  return buffer;
}

static __attribute__((noinline)) void* make_rows(size_t count, size_t width) {
  return checked_buffer(count * width);
}

// With --gc-sections its debug information moves to address 0, and reaches over the real code.
void never_called(void) {
  __asm__ volatile(".fill 65536, 1, 0");
  puts("never");
}

int main(int count, char** arguments) {
  void* const rows = make_rows(count, 64);
  printf("%s %p\n", arguments[0], rows);
  free(rows);
  return 0;
}

#include <stdlib.h>

static void* hold_buffer(void) { return malloc(5 << 20); }

int main(void) {
  free(hold_buffer());
  return 0;
}

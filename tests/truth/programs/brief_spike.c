/* Idles on a 5,000,011-byte block, and once holds another 400,000,009 bytes for microseconds.
 * Truth: peak heap 405,000,020 bytes, most of it in spike; only the small block is resident. */
#include "case.h"

static NOINLINE void spike(void) { free(keep(malloc(400000009))); }

int main(void) {
  void* steady = touch(malloc(5000011), 5000011);
  usleep(50000);
  spike();
  usleep(50000);
  free(steady);
  say("ok\n");
  return 0;
}

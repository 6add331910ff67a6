// Preloaded into the test's Slurm daemons. Told not to listen everywhere, they listen on the
// address of the machine's name, which is often not loopback.

#include <stddef.h>
#include <stdio.h>

__attribute__((visibility("default"))) int gethostname(char* name, size_t size) {
  snprintf(name, size, "localhost");
  return 0;
}

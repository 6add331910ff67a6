/* job MIB: holds that much, and fails past 64. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* volatile table;

int main(int count, char** arguments) {
  const size_t mib = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
  if (mib > 64) return 1;
  table = malloc(mib << 20);
  memset(table, 1, mib << 20);
  usleep(20000);
  return 0;
}

/* A linked library (this file with -DLIBRARY) allocates in its constructor, before main, and
 * frees in its destructor, after main.
 * Truth: peak heap 33,000,018 bytes, most of it in before_main; no leak. */
#include "case.h"

void* library_table(void);

#ifdef LIBRARY
static void* table;
__attribute__((constructor)) static NOINLINE void before_main(void) {
  table = keep(malloc(27000011));
}
__attribute__((destructor)) static void at_unload(void) { free(table); }
void* library_table(void) { return table; }
#else
int main(void) {
  keep(library_table());
  free(keep(malloc(6000007)));
  say("ok\n");
  return 0;
}
#endif

// Linked with tcmalloc, whose operator new does not go through malloc. Holds blocks from new,
// malloc and tc_malloc, twice.
// Truth: peak heap 57,000,031 bytes, most of it in via_new; no leak.
#include "case.h"

#include <gperftools/tcmalloc.h>

static NOINLINE void* via_new() { return keep(new char[35000011]); }

int main() {
  for (int round = 0; round < 2; round++) {
    void* standard = keep(malloc(13000009));
    void* direct = keep(tc_malloc(9000011));
    delete[] static_cast<char*>(via_new());
    tc_free(direct);
    free(standard);
  }
  say("ok\n");
}

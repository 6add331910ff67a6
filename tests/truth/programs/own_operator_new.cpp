// Replaces operator new and delete with a pair that counts calls and puts a 16-byte header in
// front of each block. The replacements must still be the ones that run.
// Truth: peak heap 40,000,003 bytes (and one header) in through_own_new; no leak.
#include "case.h"

#include <new>

static volatile int news, deletes;

NOINLINE void* operator new(size_t size) {
  news = news + 1;
  return static_cast<char*>(keep(malloc(size + 16))) + 16;
}
NOINLINE void operator delete(void* p) noexcept {
  deletes = deletes + 1;
  if (p != nullptr) free(static_cast<char*>(p) - 16);
}
void operator delete(void* p, size_t) noexcept { operator delete(p); }

// The library's array forms forward to the replacements above.
static NOINLINE void* through_own_new() { return keep(new char[40000003]); }

int main() {
  int news_before = news, deletes_before = deletes;
  delete[] static_cast<char*>(through_own_new());
  operator delete(keep(operator new(9000011)));
  CHECK(news == news_before + 2 && deletes == deletes_before + 2);
  say("ok\n");
}

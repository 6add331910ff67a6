// Holds one block from each of five forms of operator new, releases each with its own form of
// operator delete, and does it again.
// Truth: peak heap 70,000,163 bytes, most of it in sized_form; 10 allocations; no leak.
#include "case.h"

#include <new>

constexpr std::align_val_t page{4096};

static NOINLINE void* array_form() { return keep(new char[10000019]); }
static NOINLINE void* nothrow_form() { return keep(new (std::nothrow) char[12000017]); }
static NOINLINE void* aligned_form() { return keep(operator new(14000029, page)); }
static NOINLINE void* aligned_nothrow_form() {
  return keep(operator new[](16000057, page, std::nothrow));
}
static NOINLINE void* sized_form() { return keep(operator new(18000041)); }

int main() {
  for (int round = 0; round < 2; round++) {
    void* block[] = {array_form(), nothrow_form(), aligned_form(), aligned_nothrow_form(),
                     sized_form()};
    CHECK(uintptr_t(block[2]) % 4096 == 0 && uintptr_t(block[3]) % 4096 == 0);
    delete[] static_cast<char*>(block[0]);
    operator delete[](block[1], std::nothrow);
    operator delete(block[2], 14000029, page);
    operator delete[](block[3], page);
    operator delete(block[4], 18000041);
  }
  say("ok\n");
}

// Registers unwind tables at run time, as a JIT compiler does, and then looks up an address in
// them. The unwinder sorts new tables on first use and allocates while it holds its own lock.
// Truth: it ends; peak heap 25,000,013 bytes in after_registration.
#include "case.h"

extern "C" void __register_frame(void*);
extern "C" void __deregister_frame(void*);
extern "C" const void* _Unwind_Find_FDE(void* address, void* bases);

static char generated_code[64];

// One CIE without augmentation, one FDE that covers generated_code, and the terminator.
static struct Table {
  uint32_t cie_length = 12, cie_id = 0;
  uint8_t cie_body[8] = {1, 0, 1, 0x78, 16, 0, 0, 0};
  uint32_t fde_length = 20, distance_to_cie = 20;
  void* begin = generated_code;
  uint64_t range = sizeof generated_code;
  uint32_t terminator = 0;
} table;

static NOINLINE void after_registration() { free(keep(malloc(25000013))); }

int main() {
  void* bases[3];
  __register_frame(&table);
  CHECK(_Unwind_Find_FDE(generated_code + 8, bases) == &table.fde_length);
  try {
    throw 1;
  } catch (int) {
    after_registration();
  }
  __deregister_frame(&table);
  say("ok\n");
}

/* Raises SIGUSR1 and allocates in the handler, which runs on a 32 KiB alternate stack. The signal
 * is synchronous, so it never interrupts the allocator.
 * Truth: peak heap 33,000,013 bytes in in_handler. */
#include "case.h"

#include <signal.h>

static char alternate[32768];
static void* volatile block;

static NOINLINE void in_handler(int signal_number) {
  char here;
  CHECK(signal_number == SIGUSR1 && (uintptr_t)&here - (uintptr_t)alternate < sizeof alternate);
  block = keep(malloc(33000013));
}

int main(void) {
  stack_t stack = {.ss_sp = alternate, .ss_size = sizeof alternate};
  struct sigaction action = {.sa_handler = in_handler, .sa_flags = SA_ONSTACK};
  CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  free(keep(block));
  say("ok\n");
  return 0;
}

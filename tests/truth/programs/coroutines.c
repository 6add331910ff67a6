/* Runs 16 makecontext coroutines on 64 KiB heap stacks that start out full of junk. Each
 * allocates 3,000,017 bytes, yields, and frees them when it is resumed.
 * Truth: peak heap 49,048,848 bytes, most of it in coroutine_body; 32 allocations; no leak. */
#include "case.h"

#include <ucontext.h>

enum { COUNT = 16, STACK = 65536 };
static ucontext_t scheduler, context[COUNT];
static void* stack[COUNT];

static NOINLINE void coroutine_body(int index) {
  void* p = keep(malloc(3000017));
  CHECK(swapcontext(&context[index], &scheduler) == 0);
  free(p);
}

static NOINLINE void create(int index) {
  stack[index] = touch(malloc(STACK), STACK);
  CHECK(getcontext(&context[index]) == 0);
  context[index].uc_stack = (stack_t){.ss_sp = stack[index], .ss_size = STACK};
  context[index].uc_link = &scheduler;
  makecontext(&context[index], (void (*)(void))coroutine_body, 1, index);
}

static NOINLINE void resume(int index) { CHECK(swapcontext(&scheduler, &context[index]) == 0); }

int main(void) {
  for (int i = 0; i < COUNT; i++) create(i);
  for (int i = 0; i < 2 * COUNT; i++) resume(i % COUNT);
  for (int i = 0; i < COUNT; i++) free(stack[i]);
  say("ok\n");
  return 0;
}

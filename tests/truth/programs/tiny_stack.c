/* Four threads on stacks of PTHREAD_STACK_MIN each use 4 KiB of stack and then allocate.
 * Truth: peak heap 36,000,044 bytes in cramped_worker. */
#include "case.h"

#include <limits.h>
#include <pthread.h>

static NOINLINE void* cramped_worker(void* unused) {
  char scratch[4096];
  (void)unused;
  touch(scratch, sizeof scratch);
  void* p = keep(malloc(9000011));
  keep(scratch);
  return p;
}

int main(void) {
  pthread_t thread[4];
  void* block[4];
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
  for (int i = 0; i < 4; i++) CHECK(pthread_create(&thread[i], &attr, cramped_worker, NULL) == 0);
  for (int i = 0; i < 4; i++) pthread_join(thread[i], &block[i]);
  for (int i = 0; i < 4; i++) free(block[i]);
  say("ok\n");
  return 0;
}

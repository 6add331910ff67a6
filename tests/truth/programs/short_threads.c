/* Runs 4,000 threads, eight at a time. Each leaves behind 10,007 bytes, which main frees last.
 * Truth: peak heap 40,028,000 bytes in leave_result; 4,000 allocations; no leak. */
#include "case.h"

#include <pthread.h>

enum { TOTAL = 4000, BATCH = 8 };
static void* result[TOTAL];

static NOINLINE void* leave_result(void* unused) {
  (void)unused;
  return touch(malloc(10007), 10007);
}

int main(void) {
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 256 << 10);
  for (int done = 0; done < TOTAL; done += BATCH) {
    pthread_t thread[BATCH];
    for (int i = 0; i < BATCH; i++)
      CHECK(pthread_create(&thread[i], &attr, leave_result, NULL) == 0);
    for (int i = 0; i < BATCH; i++) pthread_join(thread[i], &result[done + i]);
  }
  for (int i = 0; i < TOTAL; i++) free(result[i]);
  say("ok\n");
  return 0;
}

/* Forks 40 children, one after another, while three threads allocate and free without pause.
 * Every child allocates; one of them allocates far more than the rest.
 * Truth: 41 processes; the largest peak heap is 45,000,007 bytes, in child_work. */
#include "case.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_int stop, started;

static void* churn(void* unused) {
  started++;
  for (size_t i = 0; !stop; i++) free(keep(malloc(2000 + i % 3000)));
  return unused;
}

static NOINLINE void child_work(size_t size) { free(keep(malloc(size))); }

int main(void) {
  pthread_t thread[3];
  for (int i = 0; i < 3; i++) CHECK(pthread_create(&thread[i], NULL, churn, NULL) == 0);
  while (started < 3) usleep(100);
  for (int i = 0; i < 40; i++) {
    pid_t child = fork();
    if (child == 0) {
      child_work(i == 29 ? 45000007 : 1000003);
      _exit(0);
    }
    wait_for_success(child);
  }
  stop = 1;
  for (int i = 0; i < 3; i++) pthread_join(thread[i], NULL);
  say("ok\n");
  return 0;
}

/* Eight threads first take turns holding 30,000,001 bytes, then all hold 6,000,011 at once.
 * Truth: peak heap 48,000,088 bytes in hold_together (neither the largest thread's own peak nor
 * the sum of the threads' peaks). */
#include "case.h"

#include <pthread.h>

enum { THREADS = 8 };
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static NOINLINE void hold_alone(void) {
  pthread_mutex_lock(&turn);
  free(keep(malloc(30000001)));
  pthread_mutex_unlock(&turn);
}

static NOINLINE void hold_together(void) {
  void* p = keep(malloc(6000011));
  pthread_barrier_wait(&barrier);
  free(p);
}

static void* worker(void* unused) {
  hold_alone();
  pthread_barrier_wait(&barrier);
  hold_together();
  return unused;
}

int main(void) {
  pthread_t thread[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&thread[i], NULL, worker, NULL) == 0);
  for (int i = 0; i < THREADS; i++) pthread_join(thread[i], NULL);
  say("ok\n");
  return 0;
}

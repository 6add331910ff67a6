/* Two producers pass 12,000 blocks to two consumers, who resize some and free them all, so
 * addresses are reused across threads at once. At most 16 blocks are in flight. One large block
 * follows when the threads are gone.
 * Truth: peak heap 37,000,003 bytes in final_block; 13,501 allocations; no leak. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>

enum { EACH = 6000 };
static int queue[2];
static sem_t room;

static void* produce(void* unused) {
  for (int i = 0; i < EACH; i++) {
    CHECK(sem_wait(&room) == 0);
    void* p = keep(malloc(300007));
    CHECK(write(queue[1], &p, sizeof p) == sizeof p);
  }
  return unused;
}

static void* consume(void* unused) {
  for (int i = 0; i < EACH; i++) {
    void* p;
    CHECK(read(queue[0], &p, sizeof p) == sizeof p);
    if (i % 8 == 0) p = keep(realloc(p, 400009));
    free(p);
    sem_post(&room);
  }
  return unused;
}

static NOINLINE void* final_block(void) { return keep(malloc(37000003)); }

int main(void) {
  pthread_t thread[4];
  CHECK(pipe(queue) == 0 && sem_init(&room, 0, 16) == 0);
  for (int i = 0; i < 4; i++)
    CHECK(pthread_create(&thread[i], NULL, i % 2 ? produce : consume, NULL) == 0);
  for (int i = 0; i < 4; i++) pthread_join(thread[i], NULL);
  free(final_block());
  say("ok\n");
  return 0;
}

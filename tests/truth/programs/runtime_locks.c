/* Allocates while C library locks are held. A new thread's first allocation is the one inside
 * pthread_getattr_np, and its largest is made while main waits inside a dl_iterate_phdr callback.
 * Truth: it ends; peak heap 26,000,011 bytes in while_loader_is_locked. */
#include "case.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>

static sem_t locked, allocated;

static NOINLINE void while_loader_is_locked(void) { free(keep(malloc(26000011))); }

static void* worker(void* unused) {
  pthread_attr_t attr;
  CHECK(pthread_getattr_np(pthread_self(), &attr) == 0);
  pthread_attr_destroy(&attr);
  sem_wait(&locked);
  while_loader_is_locked();
  sem_post(&allocated);
  return unused;
}

static int visit(struct dl_phdr_info* info, size_t size, void* unused) {
  (void)size, (void)unused;
  free(keep(strdup(info->dlpi_name)));
  sem_post(&locked);
  sem_wait(&allocated);
  return 1;
}

int main(void) {
  pthread_t thread;
  CHECK(sem_init(&locked, 0, 0) == 0 && sem_init(&allocated, 0, 0) == 0);
  CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
  dl_iterate_phdr(visit, NULL);
  pthread_join(thread, NULL);
  say("ok\n");
  return 0;
}

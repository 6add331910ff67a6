/* A native library for ctypes: one call allocates on a thread of its own, and one calls back. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_barrier_t turn;
static size_t wanted_bytes;
static void* volatile kept;

void take(size_t bytes) { kept = memset(malloc(bytes), 1, bytes); /* The library's line. */ }

static void* work(void* unused) {
  for (;;) {
    pthread_barrier_wait(&turn);
    usleep(100000);
    take(wanted_bytes);
    pthread_barrier_wait(&turn);
  }
  return unused;
}

void start(void) {
  pthread_t worker;
  pthread_barrier_init(&turn, NULL, 2);
  pthread_create(&worker, NULL, work, NULL);
}

/* The calling thread allocates nothing. */
void take_on_worker(size_t bytes) {
  wanted_bytes = bytes;
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
}

void call_back(void (*function)(void)) {
  function();
  kept = NULL;
}

void churn_for_ever(void) {
  for (;;) free(kept = malloc(100));
}

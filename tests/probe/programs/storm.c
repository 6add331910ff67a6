// Threads allocate, resize, free and map without end, and a timer kills them.
// Usage: storm MICROSECONDS
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { kThreads = 4, kSlots = 4096, kMostBytes = 4000 };

static void* shared[kSlots];

// Each path through it is a new stack, so the record keeps growing.
__attribute__((noinline)) static void* allocate(unsigned path, size_t bytes, void* old_block) {
  void* volatile block = NULL;
  if (path <= 1) {
    block = realloc(old_block, bytes);
  } else if (path % 2 == 0) {
    block = allocate(path / 2, bytes, old_block);
    __asm__ volatile("# even");
  } else {
    block = allocate(path / 2, bytes, old_block);
    __asm__ volatile("# odd");
  }
  return block;
}

static void* churn(void* number) {
  unsigned seed = (uintptr_t)number;
  while (1) {
    void** const slot = &shared[rand_r(&seed) % kSlots];
    void* const taken = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQ_REL);
    void* const block = allocate(rand_r(&seed) % 4096, 1 + rand_r(&seed) % kMostBytes, taken);
    free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
    if (rand_r(&seed) % 64 == 0) {
      munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
    }
  }
  return NULL;
}

int main(int count, char** words) {
  if (count != 2) return 2;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec when = {.it_value.tv_nsec = 1000 * strtol(words[1], NULL, 10)};
  timer_t timer = NULL;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &when, NULL);
  for (uintptr_t number = 1; number < kThreads; ++number) {
    pthread_t thread = 0;
    pthread_create(&thread, NULL, churn, (void*)number);
  }
  churn(NULL);
}

// Replays a file of steps, each on the thread and from the call site that it names. The threads
// take turns, so the order is known. Usage: replay FILE THREADS
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kMalloc, kCalloc, kMemalign, kRealloc, kFree, kMap, kUnmap, kAllow, kForbid };
enum { kMostThreads = 16, kSlots = 1024, kPage = 4096 };

struct Step {
  int64_t thread, site, action, slot, size;
};

static const struct Step* steps;
static const struct Step* steps_end;
static sem_t turns[kMostThreads];
static sem_t finished;
static void* volatile blocks[kSlots];
static char* pages;

__attribute__((always_inline)) static inline void perform(const struct Step* step) {
  void* volatile* const block = &blocks[step->slot];
  char* const start = pages + step->slot * kPage;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  const size_t size = step->size;
  if (step->action == kMalloc) *block = malloc(size);
  if (step->action == kCalloc) *block = calloc(1, size);
  if (step->action == kMemalign) *block = memalign(64, size);
  if (step->action == kRealloc) *block = realloc(*block, size);
  if (step->action == kFree) free(*block);
  if (step->action == kMap)
    *block = mmap(start, size * kPage, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (step->action == kUnmap) munmap(start, size * kPage);
  if (step->action == kAllow) mprotect(start, size * kPage, PROT_READ);
  if (step->action == kForbid) mprotect(start, size * kPage, PROT_NONE);
}

#define SITE(number)                                                                     \
  __attribute__((noinline, no_icf)) static void site_##number(const struct Step* step) { \
    perform(step);                                                                       \
    __asm__ volatile("");                                                                \
  }
// clang-format off
SITE(0) SITE(1) SITE(2) SITE(3) SITE(4) SITE(5)
static void (*const kSites[])(const struct Step*) = {site_0, site_1, site_2,
                                                         site_3, site_4, site_5};

// clang-format on

static void play(int64_t thread) {
  for (; steps != steps_end && steps->thread == thread; ++steps) kSites[steps->site](steps);
  sem_post(steps == steps_end ? &finished : &turns[steps->thread]);
}

static void* take_turns(void* thread) {
  while (sem_wait(&turns[(intptr_t)thread]) == 0) play((intptr_t)thread);
  return NULL;
}

int main(int count, char** words) {
  if (count != 3) return 2;
  const int file = open(words[1], O_RDONLY);
  const off_t bytes = lseek(file, 0, SEEK_END);
  steps = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  steps_end = steps + bytes / sizeof *steps;
  pages = (char*)0x200000000000;  // Far from anything else, since the steps leave holes.

  const long threads = strtol(words[2], NULL, 10);
  sem_init(&finished, 0, 0);
  for (intptr_t thread = 0; thread < threads; ++thread) {
    pthread_t started = 0;
    sem_init(&turns[thread], 0, 0);
    if (threads > 1) pthread_create(&started, NULL, take_turns, (void*)thread);
  }
  play(threads > 1 ? -1 : 0);
  return sem_wait(&finished);
}

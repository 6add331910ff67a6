// Two phases whose holders are known: one with threads, and one whose peak keeps creeping up.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define SITE __attribute__((noinline, noclone, no_icf)) static void*

enum { kThreads = 4, kBlocks = 1000, kBlockBytes = 1000, kSteps = 3000 };

static void* volatile sink;
static pthread_barrier_t barrier;

SITE before(void) { return sink = malloc(64 << 20); }
SITE in_thread(void) { return sink = malloc(kBlockBytes); }
SITE on_top(void) { return sink = malloc(1 << 20); }
SITE kept(void) { return sink = malloc(kBlockBytes); }
SITE passing(void) { return sink = malloc(100000); }

static void* work(void* unused) {
  void* blocks[kBlocks];
  for (int i = 0; i < kBlocks; ++i) blocks[i] = in_thread();
  if (pthread_barrier_wait(&barrier) != 0) free(on_top());
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < kBlocks; ++i) free(blocks[i]);
  return unused;
}

int main(void) {
  void (*const begin)(const char*) = dlsym(RTLD_DEFAULT, "peakmark_phase_begin");
  void (*const end)(const char*) = dlsym(RTLD_DEFAULT, "peakmark_phase_end");
  if (begin == NULL || end == NULL) return 0;
  free(before());

  begin("threads");
  pthread_t threads[kThreads];
  pthread_barrier_init(&barrier, NULL, kThreads);
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  end("threads");

  for (int i = 0; i < kSteps; ++i) {
    begin("step");
    kept();
    free(passing());
    end("step");
  }
  return 0;
}

// resident SHAPE N [M]: programs whose footprint is known, and is not what they ask of malloc.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

static const size_t kKib = 1 << 10;
static void* volatile kept;

/// Long enough for several samples.
static void linger(void) { usleep(30000); }

static inline __attribute__((always_inline)) void* touched(size_t bytes) {
  kept = memset(malloc(bytes), 1, bytes);
  return kept;
}

static SITE void* rows(size_t n) { return touched(8 * kKib * n); }
static SITE void* distances(size_t n) { return touched(4 * n * n); }

static SITE void hidden(size_t n) {
  void* const first = rows(n);
  linger();
  free(first);
  distances(n);
}

static SITE int descend(size_t depth) {
  volatile char frame[8 << 10];
  memset((char*)frame, 1, sizeof frame);
  kept = (char*)frame;
  if (depth == 0) linger();
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

static void* descend_from(void* depth) {
  descend(*(size_t*)depth);
  return NULL;
}

static void on_a_deep_stack(size_t n) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 30);
  pthread_create(&thread, &attributes, descend_from, &n);
  pthread_join(thread, NULL);
}

static void in_a_memory_file(size_t n) {
  static const char page[8 << 10] = {1};
  const int file = memfd_create("table", 0);
  while (n-- > 0 && write(file, page, sizeof page) > 0) continue;
}

/// `at_once` of them hold their memory together.
static void in_workers(void (*work)(size_t), size_t n, size_t count, size_t at_once) {
  for (size_t i = 1; i <= count; ++i) {
    if (fork() == 0) {
      work(n);
      usleep(200000);
      _exit(0);
    }
    while (i % at_once == 0 && wait(NULL) > 0) continue;
  }
}

static SITE void hold_rows(size_t n) { touched(8 * kKib * n); }

/// Its depth grows with n, and two functions take turns in it.
static SITE void visit(size_t n, size_t depth);
static SITE void revisit(size_t n, size_t depth) {
  visit(n, depth - 1);
  kept = NULL;
}
static SITE void visit(size_t n, size_t depth) {
  if (depth == 0) return hidden(n);
  revisit(n, depth);
  kept = NULL;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* const shape = argv[1];
  const size_t n = strtoul(argv[2], NULL, 10);
  const size_t m = argc > 3 ? strtoul(argv[3], NULL, 10) : 1;
  if (strcmp(shape, "hidden") == 0) hidden(n);
  if (strcmp(shape, "deep") == 0) visit(n, n);
  if (strcmp(shape, "stack") == 0) on_a_deep_stack(n);
  if (strcmp(shape, "file") == 0) in_a_memory_file(n);
  if (strcmp(shape, "workers") == 0) in_workers(hold_rows, n, m, m);
  if (strcmp(shape, "hidden-workers") == 0) in_workers(hidden, n, m, m);
  if (strcmp(shape, "turns") == 0) in_workers(hold_rows, n, m, 1);
  if (strcmp(shape, "capped") == 0) rows(n < m ? n : m);
  if (strcmp(shape, "odd") == 0) rows(n % 2 == 1 ? 5 * n : n);
  if (strcmp(shape, "square-and-file") == 0) {
    distances(n);
    in_a_memory_file(n * n / 5000);
  }
  if (strcmp(shape, "pieces") == 0) {
    for (size_t i = 0; i < n; ++i) touched(8);
  }
  if (strcmp(shape, "reserves") == 0) {
    kept = malloc(256 * kKib * n);
    memset(kept, 1, 8 * kKib * n);
  }
  if (strcmp(shape, "reserves-first") == 0) {
    free(kept = malloc(2 * kKib * kKib * kKib));
    hidden(n);
  }
  linger();
  return 0;
}

/* job ACT MIB: uses a jemalloc that is linked in under a prefix, as in a Rust program. */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void* own_malloc(size_t);
void* own_calloc(size_t, size_t);
void* own_realloc(void*, size_t);
void* own_aligned_alloc(size_t, size_t);
int own_posix_memalign(void**, size_t, size_t);
void* own_mallocx(size_t, int);
void* own_rallocx(void*, size_t, int);
size_t own_xallocx(void*, size_t, size_t, int);
void own_free(void*);
void own_dallocx(void*, int);
void own_sdallocx(void*, size_t, int);
int own_mallctl(const char*, void*, size_t*, void*, size_t);
/* The slow paths, which are all that is left of a call once a compiler has inlined it. */
void* je_malloc_default(size_t);
void je_free_default(void*);

enum { MIB = 1 << 20, THREADS = 4, REFUSED = 7 };
static void* blocks[1 << 19];
static size_t bytes;
static pthread_barrier_t all_hold;

static void* touch(void* block, size_t size) {
  if (block == NULL) exit(REFUSED);
  __asm__ volatile("" : : "r"(memset(block, 1, size)) : "memory");
  return block;
}

static void hold(void) {
  for (size_t i = 0; i < bytes / 1024; i++) {
    blocks[i] = touch(own_malloc(1024), 1024); /* holds */
  }
}

static void let_go(void) {
  for (size_t i = 0; i < bytes / 1024; i++) own_free(blocks[i]);
  own_mallctl("arena.4096.purge", NULL, NULL, NULL, 0);
}

/* Seven blocks of `bytes` at the peak. */
static void use_every_function(void) {
  blocks[0] = own_malloc(bytes);
  blocks[1] = own_calloc(4, bytes / 4);
  blocks[2] = own_realloc(own_malloc(24), bytes);
  blocks[3] = own_aligned_alloc(64, bytes);
  if (own_posix_memalign(&blocks[4], 64, bytes) != 0) exit(REFUSED);
  blocks[5] = own_mallocx(2 * bytes, 0);
  if (own_xallocx(blocks[5], bytes, 0, 0) != bytes) exit(1);
  blocks[6] = own_rallocx(own_mallocx(8, 0), bytes, 0);
  for (int i = 0; i < 5; i++) own_free(blocks[i]);
  own_dallocx(blocks[5], 0);
  own_sdallocx(blocks[6], bytes, 0);
}

/* They lie closer together than glibc's blocks can. */
static void use_tiny_blocks(void) {
  for (size_t i = 0; i < bytes / 16; i++) blocks[i] = own_malloc(8);
  for (size_t i = 0; i < bytes / 32; i++) blocks[bytes / 16 + i] = own_malloc(16);
  for (size_t i = 0; i < bytes / 16 + bytes / 32; i++) own_free(blocks[i]);
}

static void* hold_a_share(void* unused) {
  void* const block = touch(own_malloc(bytes / THREADS), bytes / THREADS);
  pthread_barrier_wait(&all_hold);
  own_free(block);
  return unused;
}

static void use_threads(void) {
  bool is_on = true;
  if (own_mallctl("background_thread", NULL, NULL, &is_on, sizeof is_on) != 0) exit(1);
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_hold, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, hold_a_share, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void print_own_figure(void) {
  size_t allocated = 0, size = sizeof allocated, epoch = 1;
  own_mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
  own_mallctl("stats.allocated", &allocated, &size, NULL, 0);
  char line[32];
  if (write(1, line, sprintf(line, "%zu\n", allocated)) < 0) exit(1);
}

static void hold_in_a_child(void) {
  /* Untouched, so the child fills what its parent has reserved. */
  own_free(own_malloc(2 * bytes));
  own_mallctl("arena.4096.purge", NULL, NULL, NULL, 0);
  if (fork() == 0) touch(own_malloc(bytes), bytes), _exit(0);
  wait(NULL);
}

#ifdef AS_LIBRARY
__attribute__((constructor)) static void start(void) { blocks[0] = own_malloc(MIB); }
__attribute__((destructor)) static void end(void) { own_free(blocks[0]); }
#endif

int main(int argc, char** argv) {
  bytes = argc > 2 ? atol(argv[2]) * MIB : 0;
#define IS(act) (strcmp(argv[1], act) == 0)
  if (IS("hold")) hold(), print_own_figure();
  if (IS("stay")) hold(), sleep(1);
  if (IS("purge")) hold(), let_go();
  if (IS("die")) hold(), raise(SIGKILL);
  if (IS("every")) use_every_function();
  if (IS("tiny")) use_tiny_blocks();
  if (IS("threads")) use_threads();
  if (IS("fork")) hold_in_a_child();
  if (IS("exec")) hold(), execvp(argv[3], argv + 3);
  if (IS("map")) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    touch(mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), bytes);
    blocks[0] = malloc(4 * MIB);
  }
  for (size_t i = 0; i < bytes / 4096; i++) {
    if (IS("inlined-malloc") || IS("inlined-stay")) touch(je_malloc_default(4096), 4096);
    if (IS("inlined-free")) je_free_default(own_malloc(4096));
  }
  if (IS("inlined-stay")) sleep(1);
  return 0;
}

// Holds known sizes in stages. Each stage is a phase, which gives a test its times.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, noclone)) static

enum { kMib = 1 << 20 };

static void* volatile latest;

OWN_FRAME void* brief(void) { return latest = malloc(300UL * kMib); }
OWN_FRAME void* briefer(size_t mib) { return latest = malloc(mib * kMib + 16); }
OWN_FRAME void* fill_cache(void) { return latest = memset(malloc(40UL * kMib), 1, 40UL * kMib); }
OWN_FRAME void* open_session(void) { return latest = memset(malloc(64 << 10), 1, 64 << 10); }
OWN_FRAME void* format_reply(void) { return latest = malloc(200); }
OWN_FRAME void* take_batch(size_t mib) { return latest = malloc(mib * kMib + 32); }
OWN_FRAME void* map_table(void) {
  return latest = mmap(NULL, 8UL * kMib, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void mark(const char* function, const char* name) {
  void (*const call)(const char*) = dlsym(RTLD_DEFAULT, function);
  if (call != NULL) call(name);
}

static void stay(const char* name) {
  mark("peakmark_phase_begin", name);
  usleep(600000);
  mark("peakmark_phase_end", name);
}

static void* work(void* name) {
  pthread_setname_np(pthread_self(), name);
  return take_batch(strlen(name));
}

static void stages(void) {
  void* const cache = fill_cache();
  stay("cached");
  free(briefer(100));
  for (int reply = 0; reply < 1000; ++reply) free(format_reply());
  stay("waiting");
  free(cache);
  map_table();
  pthread_t thread;
  pthread_create(&thread, NULL, work, "reader");
  pthread_join(thread, NULL);
  pthread_create(&thread, NULL, work, "compressor");
  pthread_join(thread, NULL);
  stay("batches");
}

static void workers(void) {
  for (size_t mib = 10; mib <= 30; mib += 10) {
    if (fork() != 0) continue;
    take_batch(mib);
    pause();
  }
}

// It leaks until the file "stop" exists, and then frees its cache.
static void serve(void) {
  void* const cache = fill_cache();
  for (int tick = 0; tick < 6000 && access("stop", F_OK) != 0; ++tick) {
    open_session();
    if (tick % 10 == 0) printf("request %d\n", tick / 10);
    fflush(stdout);
    usleep(20000);
  }
  free(cache);
}

// The bits of `path` choose one of many stacks that end in one line.
OWN_FRAME void descend(unsigned path, int depth, size_t bytes) {  // NOLINT(misc-no-recursion)
  if (depth == 0) {
    latest = malloc(bytes);
  } else if ((path & 1) != 0) {
    descend(path >> 1, depth - 1, bytes);
    latest = NULL;
  } else {
    descend(path >> 1, depth - 1, bytes);
    latest = (void*)&latest;
  }
}

// Beside a large, steady heap, it leaks blocks of this size through 2,048 stacks.
static void scatter(size_t bytes) {
  latest = brief();
  for (unsigned path = 0; path < 2048; ++path) {
    descend(path, 11, bytes);
    if (path % 16 == 0) usleep(15000);
  }
}

// A table is made at the start. After that it only frees its input.
static void drain(void) {
  enum { kBlocks = 150 };
  void* input[kBlocks];
  for (int block = 0; block < kBlocks; ++block) input[block] = take_batch(3);
  for (unsigned path = 0; path < 256; ++path) descend(path, 8, 20000 + path * 800);
  for (int block = 0; block < kBlocks; ++block) {
    free(input[block]);
    usleep(15000);
  }
}

int main(int argc, char** argv) {
  free(brief());
  if (argc < 2) stages();
  if (argc == 2 && strcmp(argv[1], "serve") == 0) serve();
  if (argc == 2 && strcmp(argv[1], "drain") == 0) drain();
  if (argc == 3) scatter(strtoul(argv[2], NULL, 10));
  if (argc == 2 && strcmp(argv[1], "workers") == 0) {
    // The workers end with the command.
    setpgid(0, 0);
    workers();
    stay("starting");
    stay("working");
    signal(SIGTERM, SIG_IGN);
    kill(0, SIGTERM);
    while (wait(NULL) > 0) continue;
  }
}

// Takes one of the ways by which memory could slip past the probe, named by its argument.
#define _GNU_SOURCE
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUTE __attribute__((noinline, noclone)) static int

enum { kMib = 1 << 20, kPage = 4096, kJumps = 50 };
static const size_t kTooMuch = (size_t)1 << 30;

static void* volatile block;
static sigjmp_buf landing;
static volatile sig_atomic_t jumps;

static void* map(size_t bytes, int protection) {
  return mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void limit(int resource, rlim_t most) { setrlimit(resource, &(struct rlimit){most, most}); }

static void jump(int number) {
  ++jumps;
  siglongjmp(landing, number);
}

ROUTE fork_and_allocate(void) {
  block = malloc(1000);
  if (fork() == 0) {
    block = malloc(500UL * kMib);
    _exit(0);
  }
  int status = 0;
  wait(&status);
  return status;
}

ROUTE no_descriptors(void) {
  limit(RLIMIT_NOFILE, 16);
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
  return fork_and_allocate();
}

ROUTE no_file_size(void) {
  limit(RLIMIT_FSIZE, 0);
  return fork_and_allocate();
}

ROUTE other_root(void) { return chroot(".") == 0 ? fork_and_allocate() : 1; }
ROUTE other_user(void) { return setuid(65534) == 0 ? fork_and_allocate() : 1; }

ROUTE jump_from_mmap(void) {
  signal(SIGALRM, jump);
  sigsetjmp(landing, 1);
  if (jumps < kJumps) {
    ualarm(200, 0);
    while (1) munmap(map(kPage, PROT_NONE), kPage);
  }
  block = malloc(64UL * kMib);
  return 0;
}

// As a test framework does that catches a crash and goes on.
ROUTE jump_from_realloc(void) {
  signal(SIGSEGV, jump);
  block = (char*)map(kPage, PROT_NONE) + 16;
  if (sigsetjmp(landing, 1) == 0) block = realloc(block, 1);
  block = malloc(64UL * kMib);
  return 0;
}

ROUTE failed_mremap(void) {
  limit(RLIMIT_DATA, kTooMuch / 2);
  void* const pages = map(kPage, PROT_READ | PROT_WRITE);
  return mremap(pages, kPage, kTooMuch, MREMAP_MAYMOVE) != MAP_FAILED;
}

ROUTE failed_mprotect(void) {
  limit(RLIMIT_DATA, kTooMuch / 2);
  return mprotect(map(kTooMuch, PROT_NONE), kTooMuch, PROT_READ | PROT_WRITE) == 0;
}

static const struct {
  const char* name;
  int (*route)(void);
} kRoutes[] = {
    {"no_descriptors", no_descriptors}, {"no_file_size", no_file_size},
    {"other_root", other_root},         {"other_user", other_user},
    {"jump_from_mmap", jump_from_mmap}, {"jump_from_realloc", jump_from_realloc},
    {"failed_mremap", failed_mremap},   {"failed_mprotect", failed_mprotect},
};

int main(int count, char** words) {
  for (size_t i = 0; count == 2 && i < sizeof kRoutes / sizeof kRoutes[0]; ++i) {
    if (strcmp(words[1], kRoutes[i].name) == 0) return kRoutes[i].route();
  }
  return 2;
}

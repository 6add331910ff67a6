// Allocates through code that has no unwind table.
// usage: generated framed|unframed|junk [map|stale-map]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utime.h>

enum { kCalls = 5000 };

typedef void Keep(size_t bytes);
/// Calls `keep`. `chain` is what rbp is set to, by the code that sets it to something.
typedef void Generated(size_t bytes, Keep* keep, const void* chain);

// push rbp; mov rbp, rsp; call rsi; pop rbp; ret
static const unsigned char kFramed[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
// push rbp; mov rbp, rdx; call rsi; pop rbp; ret
static const unsigned char kUnframed[] = {0x55, 0x48, 0x89, 0xd5, 0xff, 0xd6, 0x5d, 0xc3};

static Generated* generated;
static const void* chain;
static void* volatile block;

static __attribute__((noipa)) void keep(size_t bytes) { block = malloc(bytes); }

static __attribute__((noipa)) void run_query(void) {
  generated(600, keep, chain);
  block = NULL;
}

static __attribute__((noipa)) void run_report(void) {
  generated(400, keep, chain);
  block = NULL;
}

int main(int count, char** words) {
  void* const page =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  generated = memcpy(page, strcmp(words[1], "framed") == 0 ? kFramed : kUnframed, sizeof kFramed);
  if (count > 2) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* const map = fopen(path, "w");
    fprintf(map, "%p 8 replaced\nno entry\n%lx 8 JS:*plan app.js:3\n", page, (size_t)page);
    fclose(map);
    if (strcmp(words[2], "stale-map") == 0) utime(path, &(struct utimbuf){0, 0});
    puts(path);
  }
  // Each call's rbp leads to what looks like a frame, and from there to memory that is gone.
  const char* volatile junk[4] = {(const char*)&junk[2], NULL, (const char*)&junk[4] + (64 << 20)};
  for (int call = 0; call < kCalls; ++call) {
    junk[1] = junk[3] = (const char*)page + 5000 + call;
    chain = strcmp(words[1], "junk") == 0 ? (const void*)junk : NULL;
    run_query();
    run_report();
  }
  return 0;
}

// Plays its arguments as a script: each word is an action, and most take a number. Sizes are in
// MiB.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define ACTION __attribute__((noinline, noclone)) static void

enum { kMib = 1 << 20, kPage = 4096, kMostBlocks = 64, kSmallBytes = 512 };

static void* volatile blocks[kMostBlocks];
static int block_count;

static void touch(volatile char* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kPage) start[at] = 1;
}

static void keep(void* block, size_t touched_bytes) {
  if (block == NULL || block == MAP_FAILED) exit(3);
  touch(block, touched_bytes);
  blocks[block_count++] = block;
}

ACTION hold(long size) { keep(malloc(size * kMib), size * kMib); }
ACTION reserve(long size) { keep(malloc(size * kMib), 0); }
ACTION hold_quarter(long size) { keep(malloc(size * kMib), size * kMib / 4); }
ACTION try_for(long size) { blocks[block_count++] = malloc(size * kMib); }
ACTION regrow(long size) { keep(realloc(blocks[--block_count], size * kMib), 0); }

ACTION map(long size) {
  keep(mmap(NULL, size * kMib, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
       size * kMib);
}

ACTION drop(long count) {
  while (count-- > 0) free(blocks[--block_count]);
}

// Frees three in four of many small blocks, which leaves the allocator no page to give back.
ACTION fragment(long size) {
  void** list = NULL;
  for (long i = 0; i < size * kMib / kSmallBytes; ++i) {
    void** const block = malloc(kSmallBytes);
    *block = list;
    list = block;
  }
  for (long i = 0; list != NULL; ++i) {
    void** const next = *list;
    if (i % 4 != 0) free(list);
    list = next;
  }
}

ACTION use_stack(long size) { touch(__builtin_alloca(size * kMib), size * kMib); }

// Allocates from 2 to the power of `depth` distinct stacks.
ACTION branch(long depth) {
  if (depth == 0) {
    blocks[kMostBlocks - 1] = malloc(100);
    return;
  }
  branch(depth - 1);
  branch(depth - 1);
  __asm__ volatile("");
}

ACTION sleep_ms(long milliseconds) { usleep(milliseconds * 1000); }
ACTION raise_signal(long number) { raise((int)number); }
ACTION leave(long status) { _exit((int)status); }
ACTION say(long number) {
  const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
  if (write(STDOUT_FILENO, line, sizeof line) < 0) _exit(4);
}

static void say_signal(int number) { say(number); }
ACTION catch_signal(long number) { signal((int)number, say_signal); }

ACTION await_input(long bytes) {
  char ignored = 0;
  while (bytes-- > 0 && read(STDIN_FILENO, &ignored, 1) == 1) {
  }
}

ACTION stop_echo(long file) {
  struct termios modes;
  tcgetattr((int)file, &modes);
  modes.c_lflag &= ~ECHO;
  tcsetattr((int)file, TCSANOW, &modes);
}

ACTION await_children(long count) {
  while (count-- > 0) wait(NULL);
}

// Writes over the probe's record, from this offset on.
ACTION scribble(long offset) {
  FILE* const maps = fopen("/proc/self/maps", "r");
  char line[512];
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, " rw-s 00000000 ") == NULL) continue;
    char* const start = (char*)strtoul(line, NULL, 16);
    memset(start + offset, 0xee, kPage - offset);
  }
  _exit(0);
}

static void mark(const char* edge, const char* name) {
  void (*const function)(const char*) = dlsym(RTLD_DEFAULT, edge);
  if (function != NULL) function(name);
}

static const struct {
  const char* word;
  void (*action)(long);
} kActions[] = {
    {"hold", hold},         {"reserve", reserve},   {"quarter", hold_quarter},
    {"try", try_for},       {"regrow", regrow},     {"map", map},
    {"drop", drop},         {"fragment", fragment}, {"stack", use_stack},
    {"branch", branch},     {"sleep", sleep_ms},    {"raise", raise_signal},
    {"leave", leave},       {"say", say},           {"catch", catch_signal},
    {"read", await_input},  {"noecho", stop_echo},  {"wait", await_children},
    {"scribble", scribble},
};

int main(int count, char** words) {
  for (int at = 1; at + 1 < count; at += 2) {
    const char* const word = words[at];
    const long number = strtol(words[at + 1], NULL, 10);
    if (strcmp(word, "begin") == 0) mark("peakmark_phase_begin", words[at + 1]);
    if (strcmp(word, "end") == 0) mark("peakmark_phase_end", words[at + 1]);
    // The child plays the next `number` actions, and the parent skips them.
    if (strcmp(word, "fork") == 0) {
      if (fork() == 0) {
        count = at + 2 + 2 * (int)number;
      } else {
        at += 2 * (int)number;
      }
    }
    for (size_t i = 0; i < sizeof kActions / sizeof kActions[0]; ++i) {
      if (strcmp(word, kActions[i].word) == 0) kActions[i].action(number);
    }
  }
  return 0;
}

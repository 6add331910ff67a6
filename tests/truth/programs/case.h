/* Small pieces shared by the programs in this directory. None of them allocates. */
#ifndef CASE_H
#define CASE_H
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps a function as a frame of its own, under its own name. */
#if defined(__clang__)
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif

/* Exit code 99 means that the program saw behaviour it does not see when run alone. */
#define CHECK(condition)                                                        \
  do {                                                                          \
    if (!(condition)) {                                                         \
      fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                                \
    }                                                                           \
  } while (0)

/* Hides a value from the optimiser, so the call that made it is neither removed nor a tail call. */
static inline void* hide(void* p) {
  __asm__ volatile("" : "+r"(p) : : "memory");
  return p;
}
static inline size_t hide_size(size_t n) {
  __asm__ volatile("" : "+r"(n));
  return n;
}
static inline void* keep(void* p) {
  p = hide(p);
  CHECK(p);
  return p;
}

/* Makes the first n bytes resident. */
static inline void* touch(void* p, size_t n) { return keep(memset(keep(p), 'x', n)); }

/* Prints without a stdio buffer. */
static inline void say(const char* text) {
  CHECK(write(STDOUT_FILENO, text, strlen(text)) == (ssize_t)strlen(text));
}

static inline void wait_for_success(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
#endif

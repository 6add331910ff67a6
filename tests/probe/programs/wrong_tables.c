// Allocates through hand-written functions whose unwind tables are wrong, as assembly's often are.
// usage: wrong_tables FUNCTION main|thread|coroutine
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { kCalls = 10000, kBytes = 100, kStackBytes = 64 << 10, kFenceBytes = 16 << 20 };

#define WRAPS_MALLOC(name, lie)                                                            \
  void* name(size_t bytes);                                                                \
  __asm__(".text\n" #name ": .cfi_startproc\n push %rbp\n" lie                             \
          "\n call malloc@PLT\n pop %rbp\n ret\n .cfi_endproc\n .size " #name ", .-" #name \
          "\n .type " #name ", @function")

WRAPS_MALLOC(huge_frame, ".cfi_def_cfa_offset 8000000");
WRAPS_MALLOC(stray_rbp, "lea 8000000(%rsp), %rbp\n .cfi_def_cfa %rbp, 16");
// The base is said to be stored below rbp, and the caller's rbp at it.
WRAPS_MALLOC(realigned,
             "lea 8000000(%rsp), %rbp\n .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06\n"
             ".cfi_escape 0x10, 6, 2, 0x76, 0");
WRAPS_MALLOC(false_signal, ".cfi_signal_frame");

static void* (*allocate)(size_t);
static void* volatile block;

static void* work(void* unused) {
  // What a signal frame would have here reads as a return into huge_frame, on no stack at all.
  char* volatile litter[64];
  for (int i = 0; i < 64; ++i) litter[i] = (char*)huge_frame + 2;
  for (int i = 0; i < kCalls; ++i) block = allocate(kBytes);
  return litter[0] == NULL ? unused : NULL;
}

static void work_as_coroutine(void) { work(NULL); }

int main(int count, char** words) {
  if (count != 3) return 2;
  if (strcmp(words[1], "huge_frame") == 0) allocate = huge_frame;
  if (strcmp(words[1], "stray_rbp") == 0) allocate = stray_rbp;
  if (strcmp(words[1], "realigned") == 0) allocate = realigned;
  if (strcmp(words[1], "false_signal") == 0) allocate = false_signal;
  if (strcmp(words[2], "main") == 0) return work(NULL) != NULL;

  char* const stack = mmap(NULL, kFenceBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack, kStackBytes, PROT_READ | PROT_WRITE);
  if (strcmp(words[2], "thread") == 0) {
    pthread_attr_t attributes;
    pthread_t thread = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, kStackBytes);
    return pthread_create(&thread, &attributes, work, NULL) || pthread_join(thread, NULL);
  }
  static ucontext_t scheduler;
  static ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = kStackBytes};
  coroutine.uc_link = &scheduler;
  makecontext(&coroutine, work_as_coroutine, 0);
  return swapcontext(&scheduler, &coroutine);
}

// Allocates and frees without pause, while a timer's handler does what the argument names.
// It is linked with toy_malloc.c, so it is sound without the probe.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kMib = 1 << 20, kSignals = 200, kSmallBytes = 24, kValue = 4711 };

extern void (*on_too_large)(void);

static void* volatile block;
static void* volatile kept;
static volatile sig_atomic_t signals;
static volatile sig_atomic_t is_child;
static sigjmp_buf landing;
static timer_t timer;

// One signal at a time, so that a lost one hangs the program and a doubled one shows in the count.
static void arm(void) {
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000 + 997 * signals}, NULL);
}

static void next(void) {
  if (++signals < kSignals) arm();
}

static void allocate(int number) {
  (void)number;
  kept = malloc(kMib);  // NOLINT(bugprone-signal-handler): this is what is tested.
  next();
}

static void allocate_once(int number) {
  sysv_signal(number, allocate_once);
  allocate(number);
}

static void allocate_with_info(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_int != kValue || context == NULL) _exit(3);
  allocate(number);
}

static void jump(int number) { siglongjmp(landing, number); }

static void fork_and_return(int number) {
  (void)number;
  int status = 0;
  is_child = fork() == 0;
  if (is_child) return;
  if (wait(&status) < 0 || status != 0) _exit(4);
  next();
}

static void leave(int number) {
  allocate(number);
  exit(0);  // NOLINT(bugprone-signal-handler)
}

static void give_up(void) { longjmp(landing, 1); }

static int jump_from_callback(void) {
  on_too_large = give_up;
  if (setjmp(landing) == 0) block = malloc(1UL << 41);
  kept = malloc(kMib);
  return 0;
}

static void set_handler(const char* name) {
  const struct sigaction with_info = {.sa_sigaction = allocate_with_info,
                                      .sa_flags = SA_SIGINFO | SA_NODEFER};
  if (strcmp(name, "allocate") == 0) signal(SIGALRM, allocate);
  if (strcmp(name, "once") == 0) sysv_signal(SIGALRM, allocate_once);
  if (strcmp(name, "info") == 0) sigaction(SIGALRM, &with_info, NULL);
  if (strcmp(name, "jump") == 0) signal(SIGALRM, jump);
  if (strcmp(name, "fork") == 0) signal(SIGALRM, fork_and_return);
  if (strcmp(name, "exit") == 0) signal(SIGALRM, leave);
}

static int sees_own_handlers(void) {
  struct sigaction action = {.sa_sigaction = allocate_with_info, .sa_flags = SA_SIGINFO};
  signal(SIGUSR1, allocate);
  if (signal(SIGUSR1, jump) != allocate || sigaction(SIGUSR1, &action, &action) != 0) return 0;
  if (action.sa_handler != jump || (action.sa_flags & SA_SIGINFO) != 0) return 0;
  return sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_sigaction == allocate_with_info;
}

int main(int count, char** words) {
  if (count != 2 || !sees_own_handlers()) return 2;
  if (strcmp(words[1], "callback") == 0) return jump_from_callback();
  struct sigevent event = {
      .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_int = kValue};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  set_handler(words[1]);
  if (sigsetjmp(landing, 1) == 0) {
    arm();
  } else {
    allocate(0);
  }
  while (signals < kSignals && !is_child)
    free(block = realloc(malloc(kSmallBytes), kSmallBytes - 1));
  if (is_child) kept = malloc(kMib);
  return 0;
}

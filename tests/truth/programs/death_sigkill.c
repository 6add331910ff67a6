/* Grows, makes its largest allocation last, and is sent SIGKILL by a kernel timer straight away.
 * Truth: dies of SIGKILL; peak heap 77,000,041 bytes, most of it in last_straw, all resident. */
#include "case.h"

#include <signal.h>
#include <time.h>

static NOINLINE void steady_growth(void) { touch(malloc(2000003), 2000003); }
static NOINLINE void last_straw(void) { touch(malloc(57000011), 57000011); }

int main(void) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  struct itimerspec soon = {.it_value.tv_nsec = 1000};
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  for (int i = 0; i < 10; i++) steady_growth();
  last_straw();
  CHECK(timer_settime(timer, 0, &soon, NULL) == 0);
  for (;;) pause();
}

/* Preloaded, it gives the host name, kernel and clock that the MADE_UP_ variables ask for. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int uname(struct utsname* name) {
  const int status = (int)syscall(SYS_uname, name);
  const char* host = getenv("MADE_UP_HOST");
  const char* kernel = getenv("MADE_UP_KERNEL");
  if (host) snprintf(name->nodename, sizeof name->nodename, "%s", host);
  if (kernel) snprintf(name->release, sizeof name->release, "%s", kernel);
  return status;
}

int clock_gettime(clockid_t clock, struct timespec* now) {
  const int status = (int)syscall(SYS_clock_gettime, clock, now);
  const char* days = getenv("MADE_UP_DAYS");
  if (days && clock == CLOCK_REALTIME) now->tv_sec += strtol(days, NULL, 10) * 86400;
  return status;
}

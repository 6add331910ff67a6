// Starts a program in one of libc's ways, and exits as that does. usage: starter WAY PROGRAM
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** words) {
  if (count != 3) return 2;
  const char* const way = words[1];
  char** const command = words + 2;
  if (strcmp(way, "execv") == 0) return execv(*command, command);
  if (strcmp(way, "execvp") == 0) return execvp(basename(*command), command);
  if (strcmp(way, "fexecve") == 0) return fexecve(open(*command, O_PATH), command, environ);
  if (strcmp(way, "system") == 0) return system(*command) != 0;
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, basename(*command), NULL, NULL, command, environ) != 0) return 2;
  return wait(&status) != child || status != 0;
}

/* host LIBRARY TIMES ARGUMENT...: opens a library privately, calls its main and closes it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  for (int i = 0; i < atoi(argv[2]); i++) {
    void* const library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    if (library == NULL) return fputs(dlerror(), stderr), 1;
    ((int (*)(int, char**))dlsym(library, "main"))(argc - 2, argv + 2);
    dlclose(library);
  }
#ifdef THEN_FORK
  int status = 0;
  if (fork() != 0 && wait(&status) > 0) return status != 0;
#endif
  return 0;
}

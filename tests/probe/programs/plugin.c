// With NAME, a library that allocates in a function of that name. Without it, a program that loads,
// calls and unloads each library in turn, and prints where it was.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef NAME

void* volatile last_block;

static void NAME(void) {
  last_block = malloc(100);
  __asm__ volatile("");
}
void (*const entry)(void) = NAME;

#else

int main(int count, char** words) {
  for (int at = 1; at < count; ++at) {
    void* const library = dlopen(words[at], RTLD_NOW);
    void (** const entry)(void) = dlsym(library, "entry");
    for (int call = 0; call < 10000; ++call) (*entry)();
    printf("%p\n", (void*)entry);
    dlclose(library);
  }
  return 0;
}

#endif

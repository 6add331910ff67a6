// usage: churning_loader LIBRARY...
// Threads load, call and unload a library each, while another allocates under the loader's lock.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

enum { kRounds = 200, kMostLibraries = 8 };

static void* use_library(void* path) {
  for (int round = 0; round < kRounds; ++round) {
    void* const library = dlopen(path, RTLD_NOW);
    (*(void (**)(void))dlsym(library, "entry"))();
    dlclose(library);
  }
  return NULL;
}

static int allocate_under_lock(struct dl_phdr_info* module, size_t size, void* unused) {
  (void)module, (void)unused;
  void* volatile block = malloc(size);
  free(block);
  return 0;
}

int main(int count, char** words) {
  pthread_t threads[kMostLibraries];
  for (int at = 1; at < count; ++at) pthread_create(&threads[at], NULL, use_library, words[at]);
  for (int round = 0; round < 10 * kRounds; ++round) dl_iterate_phdr(allocate_under_lock, NULL);
  for (int at = 1; at < count; ++at) pthread_join(threads[at], NULL);
  return 0;
}

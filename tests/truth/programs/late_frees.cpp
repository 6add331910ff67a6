// Frees memory in a thread_local destructor and in the last round of pthread key destructors,
// and reaches its peak in a static destructor after main has returned.
// Truth: peak heap 61,000,012 bytes, most of it in after_main; no leak.
#include "case.h"

#include <pthread.h>
#include <climits>
#include <thread>

struct Owner {
  void* block = nullptr;
  ~Owner() { free(block); }
};
static thread_local Owner per_thread;
static thread_local int rounds;
static pthread_key_t key;

static void release_in_last_round(void* block) {
  free(keep(malloc(101)));
  if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
    pthread_setspecific(key, block);
  else
    free(block);
}

static NOINLINE void after_main() { free(keep(malloc(41000009))); }

static struct Global : Owner {
  ~Global() {
    after_main();
    say("ok\n");
  }
} global;

int main() {
  global.block = keep(malloc(20000003));
  CHECK(pthread_key_create(&key, release_in_last_round) == 0);
  std::thread([] {
    per_thread.block = keep(malloc(15000017));
    pthread_setspecific(key, keep(malloc(13000027)));
  }).join();
}

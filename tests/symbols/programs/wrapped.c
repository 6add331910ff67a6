// Blocks that are taken through wrappers, and blocks that functions take for themselves. A line
// that ends in a number and a function is to be blamed for that many MiB, in that function.
#include <stdlib.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif

static const size_t kMib = 1 << 20;
static void* volatile last;

static inline __attribute__((always_inline)) void* kept(void* block) { return last = block; }

OWN_FRAME void* zmalloc_usable(size_t bytes) { return kept(malloc(bytes)); }

struct Pool {
  char* chunk;
};

static OWN_FRAME void refill(struct Pool* pool, size_t bytes) { pool->chunk = kept(malloc(bytes)); }

static OWN_FRAME void* take_large(size_t bytes) { return kept(zmalloc_usable(bytes)); }

OWN_FRAME void* pool_alloc(struct Pool* pool, size_t bytes) {
  if (pool == NULL) return take_large(bytes);  // A tail call, which leaves no frame.
  refill(pool, bytes);
  return kept(pool->chunk);
}

static OWN_FRAME void* grab(size_t bytes) { return kept(malloc(bytes)); }

static inline __attribute__((always_inline)) void* borrow(size_t bytes) {
  return kept(calloc(1, bytes));
}

OWN_FRAME void load_keys(void) { last = zmalloc_usable(1 * kMib); }  // 1 load_keys

OWN_FRAME void load_values(struct Pool* pool) {
  last = pool_alloc(pool, 2 * kMib);  // 2 load_values
  last = pool_alloc(NULL, 3 * kMib);  // 3 load_values
}

OWN_FRAME void build_index(void) {
  last = grab(4 * kMib);    // 4 build_index
  last = grab(5 * kMib);    // 5 build_index
  last = borrow(6 * kMib);  // 6 build_index
  last = borrow(7 * kMib);  // 7 build_index
}

OWN_FRAME void* load_table(size_t rows) { return kept(malloc(rows * kMib)); }  // 8 load_table

OWN_FRAME void allocate_grid(size_t bytes) { last = malloc(bytes); }  // 9 allocate_grid

OWN_FRAME struct Pool* new_pool(size_t bytes) { return kept(malloc(bytes)); }  // 10 new_pool

int main(void) {
  struct Pool pool;
  load_keys();
  load_values(&pool);
  build_index();
  // One line, however often a compiler unrolls it.
  for (int half = 0; half < 2; ++half) last = load_table(4);
  allocate_grid(9 * kMib);
  last = new_pool(4 * kMib);
  last = new_pool(6 * kMib);
  return 0;
}

// Calls the functions that mimalloc 3 added. With -DLIBRARY it defines them, as that does, with no
// call to malloc. Truth: a peak of 10,000 bytes, 16 allocations, and nothing left.
#include <stddef.h>

#if defined(LIBRARY)
static _Alignas(64) char pool[1 << 20];
static size_t used;

static void* take(size_t size, size_t* usable) {
  if (usable != NULL) *usable = size;
  return &pool[used += 4096];
}
#define DOES(body) \
  { body; }
#else
#define DOES(body) ;
#endif

// NOLINTBEGIN(misc-unused-parameters)
// clang-format off
void* mi_theap_get_default(void) DOES(return pool)
void* mi_theap_malloc(void* heap, size_t size) DOES(return take(size, NULL))
void* mi_theap_zalloc(void* heap, size_t size) DOES(return take(size, NULL))
void* mi_theap_malloc_small(void* heap, size_t size) DOES(return take(size, NULL))
void* mi_theap_zalloc_small(void* heap, size_t size) DOES(return take(size, NULL))
void* mi_theap_calloc(void* heap, size_t count, size_t size) DOES(return take(count * size, NULL))
void* mi_theap_malloc_aligned(void* heap, size_t size, size_t align) DOES(return take(size, NULL))
void* mi_theap_realloc(void* heap, void* block, size_t size) DOES(return take(size, NULL))
void* mi_umalloc(size_t size, size_t* usable) DOES(return take(size, usable))
void* mi_umalloc_small(size_t size, size_t* usable) DOES(return take(size, usable))
void* mi_ucalloc(size_t count, size_t size, size_t* usable) DOES(return take(count * size, usable))
void* mi_umalloc_aligned(size_t size, size_t align, size_t* usable) DOES(return take(size, usable))
void* mi_uzalloc_aligned(size_t size, size_t align, size_t* usable) DOES(return take(size, usable))
void* mi_urealloc(void* block, size_t size, size_t* old, size_t* usable)
    DOES(return take(size, usable))
int mi_reallocarr(void** place, size_t count, size_t size)
    DOES(*place = take(count * size, NULL); return 0)
void mi_ufree(void* block, size_t* usable) DOES()
void mi_free_small(void* block) DOES()
// clang-format on
// NOLINTEND(misc-unused-parameters)

#if !defined(LIBRARY)
                                                int main(void) {
  void* const heap = mi_theap_get_default();
  size_t usable = 0;
  size_t old = 0;
  mi_free_small(mi_theap_malloc_small(heap, 100));
  mi_free_small(mi_theap_zalloc_small(heap, 100));
  mi_free_small(mi_umalloc_small(100, &usable));
  void* blocks[] = {
      mi_theap_malloc(heap, 1000),
      mi_theap_zalloc(heap, 1000),
      mi_theap_calloc(heap, 10, 100),
      mi_theap_malloc_aligned(heap, 1000, 64),
      mi_theap_realloc(heap, mi_theap_malloc(heap, 10), 1000),
      mi_ucalloc(10, 100, &usable),
      mi_umalloc_aligned(1000, 64, &usable),
      mi_uzalloc_aligned(1000, 64, &usable),
      mi_urealloc(mi_umalloc(10, &usable), 1000, &old, &usable),
      mi_umalloc(10, &usable),
  };
  if (usable < 10 || mi_reallocarr(&blocks[9], 10, 100) != 0) return 1;
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; ++i) mi_ufree(blocks[i], &usable);
  return 0;
}
#endif

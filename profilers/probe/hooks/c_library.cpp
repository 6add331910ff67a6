// The C allocation functions.
#include "probe/hooks/c_library.hpp"

#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

// clang-format off
PEAKMARK_ALLOCATES(malloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(calloc, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ALLOCATES(aligned_alloc, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(memalign, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(valloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(pvalloc, (size_t size), (size), size)
PEAKMARK_POSIX_MEMALIGN(posix_memalign)
PEAKMARK_RESIZES(realloc, (void* block, size_t size), (block, size), size)
PEAKMARK_RESIZES(reallocarray, (void* block, size_t count, size_t size), (block, count, size),
                 product(count, size))
PEAKMARK_RELEASES(free, (void* block), (block))
PEAKMARK_RELEASES(free_sized, (void* block, size_t size), (block, size))
PEAKMARK_RELEASES(free_aligned_sized, (void* block, size_t align, size_t size),
                  (block, align, size))

PEAKMARK_ALLOCATES(__libc_malloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(__libc_calloc, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ALLOCATES(__libc_memalign, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(__libc_valloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(__libc_pvalloc, (size_t size), (size), size)
PEAKMARK_RESIZES(__libc_realloc, (void* block, size_t size), (block, size), size)
PEAKMARK_RELEASES(__libc_free, (void* block), (block))
// clang-format on

}  // namespace peakmark::probe

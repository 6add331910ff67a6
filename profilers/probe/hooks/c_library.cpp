// The C allocation functions.
#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

// clang-format off
PEAKMARK_ALLOCATES(malloc, (size), size)
PEAKMARK_ALLOCATES(calloc, (count, size), product(count, size))
PEAKMARK_ALLOCATES(aligned_alloc, (align, size), size)
PEAKMARK_ALLOCATES(memalign, (align, size), size)
PEAKMARK_ALLOCATES(valloc, (size), size)
PEAKMARK_ALLOCATES(pvalloc, (size), size)
PEAKMARK_POSIX_MEMALIGN(posix_memalign)
PEAKMARK_RESIZES(realloc, (block, size), size)
PEAKMARK_RESIZES(reallocarray, (block, count, size), product(count, size))
PEAKMARK_RELEASES(free, (block))
PEAKMARK_RELEASES(free_sized, (block, size))
PEAKMARK_RELEASES(free_aligned_sized, (block, align, size))

PEAKMARK_ALLOCATES(__libc_malloc, (size), size)
PEAKMARK_ALLOCATES(__libc_calloc, (count, size), product(count, size))
PEAKMARK_ALLOCATES(__libc_memalign, (align, size), size)
PEAKMARK_ALLOCATES(__libc_valloc, (size), size)
PEAKMARK_ALLOCATES(__libc_pvalloc, (size), size)
PEAKMARK_RESIZES(__libc_realloc, (block, size), size)
PEAKMARK_RELEASES(__libc_free, (block))
// clang-format on

}  // namespace peakmark::probe

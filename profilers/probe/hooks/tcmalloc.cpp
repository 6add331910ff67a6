// tcmalloc's own functions.
#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

// clang-format off
PEAKMARK_HOOK(void*, tc_malloc, (size_t size)) {
  ensure_linked();
  // tcmalloc wakes itself up with calls to this, which are not the program's.
  if (linkage.is_in_allocator(__builtin_return_address(0))) {
    const Scope scope;
    return next_tc_malloc(size);
  }
  return allocate(size, [&] { return next_tc_malloc.function()(size); });
}
PEAKMARK_ALLOCATES(tc_malloc_skip_new_handler, (size), size)
PEAKMARK_ALLOCATES(tc_calloc, (count, size), product(count, size))
PEAKMARK_ALLOCATES(tc_memalign, (align, size), size)
PEAKMARK_ALLOCATES(tc_valloc, (size), size)
PEAKMARK_ALLOCATES(tc_pvalloc, (size), size)
PEAKMARK_POSIX_MEMALIGN(tc_posix_memalign)
PEAKMARK_RESIZES(tc_realloc, (block, size), size)

PEAKMARK_ADOPTS(tc_new, (size), size)
PEAKMARK_ADOPTS(tc_newarray, (size), size)
PEAKMARK_ADOPTS(tc_new_nothrow, (size, tag), size)
PEAKMARK_ADOPTS(tc_newarray_nothrow, (size, tag), size)
PEAKMARK_ADOPTS(tc_new_aligned, (size, align), size)
PEAKMARK_ADOPTS(tc_newarray_aligned, (size, align), size)
PEAKMARK_ADOPTS(tc_new_aligned_nothrow, (size, align, tag), size)
PEAKMARK_ADOPTS(tc_newarray_aligned_nothrow, (size, align, tag), size)

PEAKMARK_RELEASES(tc_free, (block))
PEAKMARK_RELEASES(tc_cfree, (block))
PEAKMARK_RELEASES(tc_free_sized, (block, size))
PEAKMARK_RELEASES(tc_delete, (block))
PEAKMARK_RELEASES(tc_deletearray, (block))
PEAKMARK_RELEASES(tc_delete_sized, (block, size))
PEAKMARK_RELEASES(tc_deletearray_sized, (block, size))
PEAKMARK_RELEASES(tc_delete_nothrow, (block, tag))
PEAKMARK_RELEASES(tc_deletearray_nothrow, (block, tag))
PEAKMARK_RELEASES(tc_delete_aligned, (block, align))
PEAKMARK_RELEASES(tc_deletearray_aligned, (block, align))
PEAKMARK_RELEASES(tc_delete_sized_aligned, (block, size, align))
PEAKMARK_RELEASES(tc_deletearray_sized_aligned, (block, size, align))
PEAKMARK_RELEASES(tc_delete_aligned_nothrow, (block, align, tag))
PEAKMARK_RELEASES(tc_deletearray_aligned_nothrow, (block, align, tag))
// clang-format on

}  // namespace peakmark::probe

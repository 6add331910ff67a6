// tcmalloc's own functions.
#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

using Nothrow = const void*;

// clang-format off
PEAKMARK_HOOK(void*, tc_malloc, (size_t size)) {
  ensure_linked();
  // tcmalloc wakes itself up with calls to this, which are not the program's.
  if (linkage.is_in_allocator(__builtin_return_address(0))) {
    const Scope scope;
    return next_tc_malloc(size);
  }
  return allocate(size, [&] { return next_tc_malloc(size); });
}
PEAKMARK_ALLOCATES(tc_malloc_skip_new_handler, (size_t size), (size), size)
PEAKMARK_ALLOCATES(tc_calloc, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ALLOCATES(tc_memalign, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(tc_valloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(tc_pvalloc, (size_t size), (size), size)
PEAKMARK_POSIX_MEMALIGN(tc_posix_memalign)
PEAKMARK_RESIZES(tc_realloc, (void* block, size_t size), (block, size), size)

PEAKMARK_ADOPTS(tc_new, (size_t size), (size), size)
PEAKMARK_ADOPTS(tc_newarray, (size_t size), (size), size)
PEAKMARK_ADOPTS(tc_new_nothrow, (size_t size, Nothrow tag), (size, tag), size)
PEAKMARK_ADOPTS(tc_newarray_nothrow, (size_t size, Nothrow tag), (size, tag), size)
PEAKMARK_ADOPTS(tc_new_aligned, (size_t size, size_t align), (size, align), size)
PEAKMARK_ADOPTS(tc_newarray_aligned, (size_t size, size_t align), (size, align), size)
PEAKMARK_ADOPTS(tc_new_aligned_nothrow, (size_t size, size_t align, Nothrow tag),
                (size, align, tag), size)
PEAKMARK_ADOPTS(tc_newarray_aligned_nothrow, (size_t size, size_t align, Nothrow tag),
                (size, align, tag), size)

PEAKMARK_RELEASES(tc_free, (void* block), (block))
PEAKMARK_RELEASES(tc_cfree, (void* block), (block))
PEAKMARK_RELEASES(tc_free_sized, (void* block, size_t size), (block, size))
PEAKMARK_RELEASES(tc_delete, (void* block), (block))
PEAKMARK_RELEASES(tc_deletearray, (void* block), (block))
PEAKMARK_RELEASES(tc_delete_sized, (void* block, size_t size), (block, size))
PEAKMARK_RELEASES(tc_deletearray_sized, (void* block, size_t size), (block, size))
PEAKMARK_RELEASES(tc_delete_nothrow, (void* block, Nothrow tag), (block, tag))
PEAKMARK_RELEASES(tc_deletearray_nothrow, (void* block, Nothrow tag), (block, tag))
PEAKMARK_RELEASES(tc_delete_aligned, (void* block, size_t align), (block, align))
PEAKMARK_RELEASES(tc_deletearray_aligned, (void* block, size_t align), (block, align))
PEAKMARK_RELEASES(tc_delete_sized_aligned, (void* block, size_t size, size_t align),
                  (block, size, align))
PEAKMARK_RELEASES(tc_deletearray_sized_aligned, (void* block, size_t size, size_t align),
                  (block, size, align))
PEAKMARK_RELEASES(tc_delete_aligned_nothrow, (void* block, size_t align, Nothrow tag),
                  (block, align, tag))
PEAKMARK_RELEASES(tc_deletearray_aligned_nothrow, (void* block, size_t align, Nothrow tag),
                  (block, align, tag))
// clang-format on

}  // namespace peakmark::probe

// mimalloc's own functions.
#include <cstring>

#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

// clang-format off
PEAKMARK_ALLOCATES(mi_malloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(mi_zalloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(mi_malloc_small, (size_t size), (size), size)
PEAKMARK_ALLOCATES(mi_calloc, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ALLOCATES(mi_mallocn, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ALLOCATES(mi_zalloc_small, (size_t size), (size), size)
PEAKMARK_ALLOCATES(mi_malloc_aligned, (size_t size, size_t align), (size, align), size)
PEAKMARK_ALLOCATES(mi_malloc_aligned_at, (size_t size, size_t align, size_t offset),
                   (size, align, offset), size)
PEAKMARK_ALLOCATES(mi_zalloc_aligned, (size_t size, size_t align), (size, align), size)
PEAKMARK_ALLOCATES(mi_zalloc_aligned_at, (size_t size, size_t align, size_t offset),
                   (size, align, offset), size)
PEAKMARK_ALLOCATES(mi_calloc_aligned, (size_t count, size_t size, size_t align),
                   (count, size, align), product(count, size))
PEAKMARK_ALLOCATES(mi_calloc_aligned_at, (size_t count, size_t size, size_t align, size_t offset),
                   (count, size, align, offset), product(count, size))
PEAKMARK_RESIZES(mi_realloc, (void* block, size_t size), (block, size), size)
PEAKMARK_RESIZES(mi_realloc_aligned, (void* block, size_t size, size_t align), (block, size, align),
                 size)
PEAKMARK_RESIZES(mi_realloc_aligned_at, (void* block, size_t size, size_t align, size_t offset),
                 (block, size, align, offset), size)
PEAKMARK_RESIZES(mi_rezalloc, (void* block, size_t size), (block, size), size)
PEAKMARK_RESIZES(mi_rezalloc_aligned, (void* block, size_t size, size_t align),
                 (block, size, align), size)
PEAKMARK_RESIZES(mi_rezalloc_aligned_at, (void* block, size_t size, size_t align, size_t offset),
                 (block, size, align, offset), size)
PEAKMARK_RESIZES(mi_recalloc, (void* block, size_t count, size_t size), (block, count, size),
                 product(count, size))
PEAKMARK_RESIZES(mi_recalloc_aligned, (void* block, size_t count, size_t size, size_t align),
                 (block, count, size, align), product(count, size))
PEAKMARK_RESIZES(mi_recalloc_aligned_at,
                 (void* block, size_t count, size_t size, size_t align, size_t offset),
                 (block, count, size, align, offset), product(count, size))
PEAKMARK_RESIZES(mi_reallocn, (void* block, size_t count, size_t size), (block, count, size),
                 product(count, size))

PEAKMARK_ALLOCATES(mi_heap_malloc, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_heap_zalloc, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_heap_malloc_small, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_heap_calloc, (void* heap, size_t count, size_t size), (heap, count, size),
                   product(count, size))
PEAKMARK_ALLOCATES(mi_heap_mallocn, (void* heap, size_t count, size_t size), (heap, count, size),
                   product(count, size))
PEAKMARK_ALLOCATES(mi_heap_malloc_aligned, (void* heap, size_t size, size_t align),
                   (heap, size, align), size)
PEAKMARK_ALLOCATES(mi_heap_malloc_aligned_at,
                   (void* heap, size_t size, size_t align, size_t offset),
                   (heap, size, align, offset), size)
PEAKMARK_ALLOCATES(mi_heap_zalloc_aligned, (void* heap, size_t size, size_t align),
                   (heap, size, align), size)
PEAKMARK_ALLOCATES(mi_heap_zalloc_aligned_at,
                   (void* heap, size_t size, size_t align, size_t offset),
                   (heap, size, align, offset), size)
PEAKMARK_ALLOCATES(mi_heap_calloc_aligned, (void* heap, size_t count, size_t size, size_t align),
                   (heap, count, size, align), product(count, size))
PEAKMARK_ALLOCATES(mi_heap_calloc_aligned_at,
                   (void* heap, size_t count, size_t size, size_t align, size_t offset),
                   (heap, count, size, align, offset), product(count, size))
PEAKMARK_RESIZES(mi_heap_realloc, (void* heap, void* block, size_t size), (heap, block, size), size)
PEAKMARK_RESIZES(mi_heap_realloc_aligned, (void* heap, void* block, size_t size, size_t align),
                 (heap, block, size, align), size)
PEAKMARK_RESIZES(mi_heap_realloc_aligned_at,
                 (void* heap, void* block, size_t size, size_t align, size_t offset),
                 (heap, block, size, align, offset), size)
PEAKMARK_RESIZES(mi_heap_rezalloc, (void* heap, void* block, size_t size), (heap, block, size),
                 size)
PEAKMARK_RESIZES(mi_heap_rezalloc_aligned, (void* heap, void* block, size_t size, size_t align),
                 (heap, block, size, align), size)
PEAKMARK_RESIZES(mi_heap_rezalloc_aligned_at,
                 (void* heap, void* block, size_t size, size_t align, size_t offset),
                 (heap, block, size, align, offset), size)
PEAKMARK_RESIZES(mi_heap_recalloc, (void* heap, void* block, size_t count, size_t size),
                 (heap, block, count, size), product(count, size))
PEAKMARK_RESIZES(mi_heap_recalloc_aligned,
                 (void* heap, void* block, size_t count, size_t size, size_t align),
                 (heap, block, count, size, align), product(count, size))
PEAKMARK_RESIZES(mi_heap_recalloc_aligned_at,
                 (void* heap, void* block, size_t count, size_t size, size_t align, size_t offset),
                 (heap, block, count, size, align, offset), product(count, size))
PEAKMARK_RESIZES(mi_heap_reallocn, (void* heap, void* block, size_t count, size_t size),
                 (heap, block, count, size), product(count, size))

PEAKMARK_ALLOCATES(mi_memalign, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(mi_aligned_alloc, (size_t align, size_t size), (align, size), size)
PEAKMARK_ALLOCATES(mi_valloc, (size_t size), (size), size)
PEAKMARK_ALLOCATES(mi_pvalloc, (size_t size), (size), size)
PEAKMARK_POSIX_MEMALIGN(mi_posix_memalign)
PEAKMARK_RESIZES(mi_reallocarray, (void* block, size_t count, size_t size), (block, count, size),
                 product(count, size))
PEAKMARK_ADOPTS(mi_new, (size_t size), (size), size)
PEAKMARK_ADOPTS(mi_new_nothrow, (size_t size), (size), size)
PEAKMARK_ADOPTS(mi_new_n, (size_t count, size_t size), (count, size), product(count, size))
PEAKMARK_ADOPTS(mi_new_aligned, (size_t size, size_t align), (size, align), size)
PEAKMARK_ADOPTS(mi_new_aligned_nothrow, (size_t size, size_t align), (size, align), size)
PEAKMARK_ADOPTS(mi_heap_alloc_new, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ADOPTS(mi_heap_alloc_new_n, (void* heap, size_t count, size_t size), (heap, count, size),
                product(count, size))
PEAKMARK_RELEASES(mi_free, (void* block), (block))
PEAKMARK_RELEASES(mi_cfree, (void* block), (block))
PEAKMARK_RELEASES(mi_free_size, (void* block, size_t size), (block, size))
PEAKMARK_RELEASES(mi_free_aligned, (void* block, size_t align), (block, align))
PEAKMARK_RELEASES(mi_free_size_aligned, (void* block, size_t size, size_t align),
                  (block, size, align))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter and argument lists.
#define PEAKMARK_COPIES_TEXT(name, parameters, arguments)            \
  PEAKMARK_HOOK(void*, name, parameters) {                           \
    ensure_linked();                                                 \
    auto* const copy = static_cast<char*>(next_##name arguments);    \
    return adopt(copy, copy == nullptr ? 0 : std::strlen(copy) + 1); \
  }

/// For a resize after which the old block is gone, whatever happens.
#define PEAKMARK_REPLACES(name, parameters, arguments, bytes) \
  PEAKMARK_HOOK(void*, name, parameters) {                    \
    release(block);                                           \
    return adopt(next_##name arguments, bytes);               \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
PEAKMARK_COPIES_TEXT(mi_strdup, (const char* text), (text))
PEAKMARK_COPIES_TEXT(mi_strndup, (const char* text, size_t most), (text, most))
PEAKMARK_COPIES_TEXT(mi_heap_strdup, (void* heap, const char* text), (heap, text))
PEAKMARK_COPIES_TEXT(mi_heap_strndup, (void* heap, const char* text, size_t most),
                     (heap, text, most))
PEAKMARK_REPLACES(reallocf, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_reallocf, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_heap_reallocf, (void* heap, void* block, size_t size), (heap, block, size),
                  size)
PEAKMARK_REPLACES(mi_new_realloc, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_new_reallocn, (void* block, size_t count, size_t size), (block, count, size),
                  product(count, size))
// clang-format on

PEAKMARK_HOOK(void*, mi_expand, (void* block, size_t size)) {
  ensure_linked();
  void* const result = next_mi_expand(block, size);
  if (result != nullptr) resized_in_place(result, size);
  return result;
}

/// Frees every block of a heap at once.
PEAKMARK_HOOK(void, mi_heap_destroy, (void* heap)) {
  using Visitor = bool(const void* heap, const void* area, void* block, size_t size, void* context);
  using VisitBlocks = bool(const void* heap, bool visits_blocks, Visitor* visitor, void* context);
  ensure_linked();
  Visitor* const forget = [](const void*, const void*, void* block, size_t, void*) {
    release(block);
    return true;
  };
  if (auto* const visit = reinterpret_cast<VisitBlocks*>(linkage.mi_heap_visit_blocks)) {
    visit(heap, true, forget, nullptr);
  }
  next_mi_heap_destroy(heap);
}

}  // namespace peakmark::probe

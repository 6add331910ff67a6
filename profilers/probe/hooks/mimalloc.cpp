// mimalloc's own functions.
#include <cstring>
#include <cwchar>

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

PEAKMARK_ALLOCATES(mi_heap_zalloc_small, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_malloc, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_zalloc, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_malloc_small, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_zalloc_small, (void* heap, size_t size), (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_calloc, (void* heap, size_t count, size_t size), (heap, count, size),
                   product(count, size))
PEAKMARK_ALLOCATES(mi_theap_malloc_aligned, (void* heap, size_t size, size_t align),
                   (heap, size, align), size)
PEAKMARK_RESIZES(mi_theap_realloc, (void* heap, void* block, size_t size), (heap, block, size),
                 size)

PEAKMARK_ALLOCATES(mi_umalloc, (size_t size, size_t* usable), (size, usable), size)
PEAKMARK_ALLOCATES(mi_umalloc_small, (size_t size, size_t* usable), (size, usable), size)
PEAKMARK_ALLOCATES(mi_uzalloc_small, (size_t size, size_t* usable), (size, usable), size)
PEAKMARK_ALLOCATES(mi_ucalloc, (size_t count, size_t size, size_t* usable), (count, size, usable),
                   product(count, size))
PEAKMARK_ALLOCATES(mi_umalloc_aligned, (size_t size, size_t align, size_t* usable),
                   (size, align, usable), size)
PEAKMARK_ALLOCATES(mi_uzalloc_aligned, (size_t size, size_t align, size_t* usable),
                   (size, align, usable), size)
PEAKMARK_RESIZES(mi_urealloc, (void* block, size_t size, size_t* before, size_t* usable),
                 (block, size, before, usable), size)
PEAKMARK_RELEASES(mi_ufree, (void* block, size_t* usable), (block, usable))

PEAKMARK_RESIZES(mi_aligned_recalloc, (void* block, size_t count, size_t size, size_t align),
                 (block, count, size, align), product(count, size))
PEAKMARK_RESIZES(mi_aligned_offset_recalloc,
                 (void* block, size_t count, size_t size, size_t align, size_t offset),
                 (block, count, size, align, offset), product(count, size))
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
PEAKMARK_RELEASES(mi_free_small, (void* block), (block))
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

/// For a resize that updates the caller's pointer, and returns an error number.
#define PEAKMARK_RESIZES_ARRAY(name)                                         \
  PEAKMARK_HOOK(int, name, (void** place, size_t count, size_t size)) {      \
    int error = ENOMEM;                                                      \
    const auto call = [&] {                                                  \
      error = next_##name(place, count, size);                               \
      return error == 0 ? *place : nullptr;                                  \
    };                                                                       \
    resize(place != nullptr ? *place : nullptr, product(count, size), call); \
    return error;                                                            \
  }

#define PEAKMARK_EXPANDS(name)                             \
  PEAKMARK_HOOK(void*, name, (void* block, size_t size)) { \
    ensure_linked();                                       \
    void* const result = next_##name(block, size);         \
    if (result != nullptr) resized_in_place(result, size); \
    return result;                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
PEAKMARK_COPIES_TEXT(mi_strdup, (const char* text), (text))
PEAKMARK_COPIES_TEXT(mi_strndup, (const char* text, size_t most), (text, most))
PEAKMARK_COPIES_TEXT(mi_mbsdup, (const char* text), (text))
PEAKMARK_COPIES_TEXT(mi_heap_strdup, (void* heap, const char* text), (heap, text))
PEAKMARK_COPIES_TEXT(mi_heap_strndup, (void* heap, const char* text, size_t most),
                     (heap, text, most))
PEAKMARK_ADOPTS(mi_wcsdup, (const wchar_t* text), (text),
                text == nullptr ? 0 : (std::wcslen(text) + 1) * sizeof *text)
PEAKMARK_RESIZES_ARRAY(mi_reallocarr)
PEAKMARK_RESIZES_ARRAY(reallocarr)
PEAKMARK_EXPANDS(mi_expand)
PEAKMARK_EXPANDS(mi__expand)
PEAKMARK_REPLACES(reallocf, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_reallocf, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_heap_reallocf, (void* heap, void* block, size_t size), (heap, block, size),
                  size)
PEAKMARK_REPLACES(mi_new_realloc, (void* block, size_t size), (block, size), size)
PEAKMARK_REPLACES(mi_new_reallocn, (void* block, size_t count, size_t size), (block, count, size),
                  product(count, size))
// clang-format on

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

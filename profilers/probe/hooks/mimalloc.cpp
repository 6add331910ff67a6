// mimalloc's own functions.
#include <cstring>
#include <cwchar>

#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

/// Defines mi_NAME, and mi_heap_NAME, which takes a heap first.
#define PEAKMARK_TWINS(KIND, name, words, bytes) \
  PEAKMARK_##KIND(mi_##name, words, bytes)       \
      PEAKMARK_##KIND(mi_heap_##name, PEAKMARK_WITH_HEAP words, bytes)
#define PEAKMARK_WITH_HEAP(...) (heap, __VA_ARGS__)

// clang-format off
PEAKMARK_TWINS(ALLOCATES, malloc, (size), size)
PEAKMARK_TWINS(ALLOCATES, zalloc, (size), size)
PEAKMARK_TWINS(ALLOCATES, malloc_small, (size), size)
PEAKMARK_TWINS(ALLOCATES, calloc, (count, size), product(count, size))
PEAKMARK_TWINS(ALLOCATES, mallocn, (count, size), product(count, size))
PEAKMARK_TWINS(ALLOCATES, zalloc_small, (size), size)
PEAKMARK_TWINS(ALLOCATES, malloc_aligned, (size, align), size)
PEAKMARK_TWINS(ALLOCATES, malloc_aligned_at, (size, align, offset), size)
PEAKMARK_TWINS(ALLOCATES, zalloc_aligned, (size, align), size)
PEAKMARK_TWINS(ALLOCATES, zalloc_aligned_at, (size, align, offset), size)
PEAKMARK_TWINS(ALLOCATES, calloc_aligned, (count, size, align), product(count, size))
PEAKMARK_TWINS(ALLOCATES, calloc_aligned_at, (count, size, align, offset), product(count, size))
PEAKMARK_TWINS(RESIZES, realloc, (block, size), size)
PEAKMARK_TWINS(RESIZES, realloc_aligned, (block, size, align), size)
PEAKMARK_TWINS(RESIZES, realloc_aligned_at, (block, size, align, offset), size)
PEAKMARK_TWINS(RESIZES, rezalloc, (block, size), size)
PEAKMARK_TWINS(RESIZES, rezalloc_aligned, (block, size, align), size)
PEAKMARK_TWINS(RESIZES, rezalloc_aligned_at, (block, size, align, offset), size)
PEAKMARK_TWINS(RESIZES, recalloc, (block, count, size), product(count, size))
PEAKMARK_TWINS(RESIZES, recalloc_aligned, (block, count, size, align), product(count, size))
PEAKMARK_TWINS(RESIZES, recalloc_aligned_at, (block, count, size, align, offset), product(count, size))
PEAKMARK_TWINS(RESIZES, reallocn, (block, count, size), product(count, size))

PEAKMARK_ALLOCATES(mi_theap_malloc, (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_zalloc, (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_malloc_small, (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_zalloc_small, (heap, size), size)
PEAKMARK_ALLOCATES(mi_theap_calloc, (heap, count, size), product(count, size))
PEAKMARK_ALLOCATES(mi_theap_malloc_aligned, (heap, size, align), size)
PEAKMARK_RESIZES(mi_theap_realloc, (heap, block, size), size)

PEAKMARK_ALLOCATES(mi_umalloc, (size, usable), size)
PEAKMARK_ALLOCATES(mi_umalloc_small, (size, usable), size)
PEAKMARK_ALLOCATES(mi_uzalloc_small, (size, usable), size)
PEAKMARK_ALLOCATES(mi_ucalloc, (count, size, usable), product(count, size))
PEAKMARK_ALLOCATES(mi_umalloc_aligned, (size, align, usable), size)
PEAKMARK_ALLOCATES(mi_uzalloc_aligned, (size, align, usable), size)
PEAKMARK_RESIZES(mi_urealloc, (block, size, before, usable), size)
PEAKMARK_RELEASES(mi_ufree, (block, usable))

PEAKMARK_RESIZES(mi_aligned_recalloc, (block, count, size, align), product(count, size))
PEAKMARK_RESIZES(mi_aligned_offset_recalloc, (block, count, size, align, offset),
                 product(count, size))
PEAKMARK_ALLOCATES(mi_memalign, (align, size), size)
PEAKMARK_ALLOCATES(mi_aligned_alloc, (align, size), size)
PEAKMARK_ALLOCATES(mi_valloc, (size), size)
PEAKMARK_ALLOCATES(mi_pvalloc, (size), size)
PEAKMARK_POSIX_MEMALIGN(mi_posix_memalign)
PEAKMARK_RESIZES(mi_reallocarray, (block, count, size), product(count, size))
PEAKMARK_ADOPTS(mi_new, (size), size)
PEAKMARK_ADOPTS(mi_new_nothrow, (size), size)
PEAKMARK_ADOPTS(mi_new_n, (count, size), product(count, size))
PEAKMARK_ADOPTS(mi_new_aligned, (size, align), size)
PEAKMARK_ADOPTS(mi_new_aligned_nothrow, (size, align), size)
PEAKMARK_ADOPTS(mi_heap_alloc_new, (heap, size), size)
PEAKMARK_ADOPTS(mi_heap_alloc_new_n, (heap, count, size), product(count, size))
PEAKMARK_RELEASES(mi_free, (block))
PEAKMARK_RELEASES(mi_free_small, (block))
PEAKMARK_RELEASES(mi_cfree, (block))
PEAKMARK_RELEASES(mi_free_size, (block, size))
PEAKMARK_RELEASES(mi_free_aligned, (block, align))
PEAKMARK_RELEASES(mi_free_size_aligned, (block, size, align))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of names.
#define PEAKMARK_COPIES_TEXT(name, words)                            \
  PEAKMARK_HOOK(void*, name, (PEAKMARK_WORDS words)) {               \
    auto* const copy = static_cast<char*>(next_##name words);        \
    return adopt(copy, copy == nullptr ? 0 : std::strlen(copy) + 1); \
  }

/// For a resize after which the old block is gone, whatever happens.
#define PEAKMARK_REPLACES(name, words, bytes)          \
  PEAKMARK_HOOK(void*, name, (PEAKMARK_WORDS words)) { \
    release(as_pointer(block));                        \
    return adopt(next_##name words, bytes);            \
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
    void* const result = next_##name(block, size);         \
    if (result != nullptr) resized_in_place(result, size); \
    return result;                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
PEAKMARK_COPIES_TEXT(mi_strdup, (text))
PEAKMARK_COPIES_TEXT(mi_strndup, (text, most))
PEAKMARK_COPIES_TEXT(mi_mbsdup, (text))
PEAKMARK_COPIES_TEXT(mi_heap_strdup, (heap, text))
PEAKMARK_COPIES_TEXT(mi_heap_strndup, (heap, text, most))
PEAKMARK_RESIZES_ARRAY(mi_reallocarr)
PEAKMARK_RESIZES_ARRAY(reallocarr)
PEAKMARK_EXPANDS(mi_expand)
PEAKMARK_EXPANDS(mi__expand)
PEAKMARK_REPLACES(reallocf, (block, size), size)
PEAKMARK_REPLACES(mi_reallocf, (block, size), size)
PEAKMARK_REPLACES(mi_heap_reallocf, (heap, block, size), size)
PEAKMARK_REPLACES(mi_new_realloc, (block, size), size)
PEAKMARK_REPLACES(mi_new_reallocn, (block, count, size), product(count, size))
// clang-format on

PEAKMARK_HOOK(void*, mi_wcsdup, (const wchar_t* text)) {
  return adopt(next_mi_wcsdup(text), text == nullptr ? 0 : (std::wcslen(text) + 1) * sizeof *text);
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

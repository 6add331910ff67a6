// One line defines a heap hook: its name, its parameters, and the bytes that it asks for. The block
// that is resized or released is named `block`. An allocator's parameters are all integers and
// pointers, so each is taken and passed on as a word.
#pragma once

#include <bit>
#include <cstddef>

#include "probe/hooks/heap_events.hpp"

namespace peakmark::probe {

using Word = std::size_t;

inline void* as_pointer(Word word) { return reinterpret_cast<void*>(word); }

}  // namespace peakmark::probe

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of names.
#define PEAKMARK_WORDS(name, ...) Word name __VA_OPT__(, PEAKMARK_WORDS_2(__VA_ARGS__))
#define PEAKMARK_WORDS_2(name, ...) Word name __VA_OPT__(, PEAKMARK_WORDS_3(__VA_ARGS__))
#define PEAKMARK_WORDS_3(name, ...) Word name __VA_OPT__(, PEAKMARK_WORDS_4(__VA_ARGS__))
#define PEAKMARK_WORDS_4(name, ...) Word name __VA_OPT__(, PEAKMARK_WORDS_5(__VA_ARGS__))
#define PEAKMARK_WORDS_5(name, ...) Word name __VA_OPT__(, Word __VA_ARGS__)

#define PEAKMARK_ALLOCATES(name, words, bytes)                            \
  PEAKMARK_HOOK(void*, name, (PEAKMARK_WORDS words)) {                    \
    return allocate(bytes, [&] { return next_##name.function() words; }); \
  }

#define PEAKMARK_RESIZES(name, words, bytes)                                               \
  PEAKMARK_HOOK(void*, name, (PEAKMARK_WORDS words)) {                                     \
    return resize(as_pointer(block), bytes, [&] { return next_##name.function() words; }); \
  }

#define PEAKMARK_RELEASES(name, words)                \
  PEAKMARK_HOOK(void, name, (PEAKMARK_WORDS words)) { \
    release(as_pointer(block));                       \
    next_##name.function() words;                     \
  }

/// For a function that may throw.
#define PEAKMARK_ADOPTS(name, words, bytes) \
  PEAKMARK_HOOK(void*, name, (PEAKMARK_WORDS words)) { return adopt(next_##name words, bytes); }

#define PEAKMARK_POSIX_MEMALIGN(name)                                                   \
  PEAKMARK_HOOK(int, name, (void** result, size_t alignment, size_t size)) {            \
    int error = ENOMEM;                                                                 \
    const auto call = [&] {                                                             \
      error = next_##name.function()(result, alignment, size);                          \
      return error == 0 ? *result : nullptr;                                            \
    };                                                                                  \
    const bool is_valid = alignment >= sizeof(void*) && std::has_single_bit(alignment); \
    allocate(is_valid ? size : 0, call);                                                \
    return error;                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

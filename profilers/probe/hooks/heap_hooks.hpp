// One line defines a heap hook: its name, its parameters, the arguments that it passes on, and
// the bytes that it asks for. The block that is resized or released is named `block`.
#pragma once

#include <bit>
#include <cstddef>

#include "probe/hooks/heap_events.hpp"
#include "probe/linking/linking.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter and argument lists.
#define PEAKMARK_ALLOCATES(name, parameters, arguments, bytes)     \
  PEAKMARK_HOOK(void*, name, parameters) {                         \
    return allocate(bytes, [&] { return next_##name arguments; }); \
  }

#define PEAKMARK_RESIZES(name, parameters, arguments, bytes)            \
  PEAKMARK_HOOK(void*, name, parameters) {                              \
    return resize(block, bytes, [&] { return next_##name arguments; }); \
  }

#define PEAKMARK_RELEASES(name, parameters, arguments) \
  PEAKMARK_HOOK(void, name, parameters) {              \
    release(block);                                    \
    next_##name arguments;                             \
  }

/// For a function that may throw.
#define PEAKMARK_ADOPTS(name, parameters, arguments, bytes) \
  PEAKMARK_HOOK(void*, name, parameters) {                  \
    ensure_linked();                                        \
    return adopt(next_##name arguments, bytes);             \
  }

#define PEAKMARK_POSIX_MEMALIGN(name)                                                   \
  PEAKMARK_HOOK(int, name, (void** result, size_t alignment, size_t size)) {            \
    int error = ENOMEM;                                                                 \
    const auto call = [&] {                                                             \
      error = next_##name(result, alignment, size);                                     \
      return error == 0 ? *result : nullptr;                                            \
    };                                                                                  \
    const bool is_valid = alignment >= sizeof(void*) && std::has_single_bit(alignment); \
    allocate(is_valid ? size : 0, call);                                                \
    return error;                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Every form of operator new and delete. Nothing may throw, or run the program's new-handler,
// inside a Scope. So where operator new is known to be malloc with a retry loop, the hook makes the
// first try itself, and leaves only a failure to the real function.
#include <algorithm>

#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

extern constinit Next<void*(Word)> next_malloc;
extern constinit Next<void*(Word, Word)> next_aligned_alloc;
extern constinit Next<void*(Word, Word)> next_memalign;
extern constinit Next<void(Word)> next_free;

namespace {

/// The same request as the real operator new makes. An alignment of 0 is the default.
[[gnu::always_inline]] inline void* first_try(size_t size, size_t align) {
  if (align == 0) return next_malloc.function()(std::max<size_t>(size, 1));
  if (linkage.new_owner == NewOwner::known_allocator) return next_memalign.function()(align, size);
  align = std::max(align, sizeof(void*));
  const size_t rounded = round_up(std::max<size_t>(size, 1), align);
  return rounded < size ? nullptr : next_aligned_alloc.function()(align, rounded);
}

/// The owner is `other` until the hooks are linked, so the usual case takes one test.
[[gnu::always_inline]] inline bool is_new_counted_here() {
  if (linkage.new_owner != NewOwner::other) [[likely]]
    return true;
  ensure_linked();
  return linkage.new_owner != NewOwner::other;
}

void expect_retry(size_t size) {
  const Scope scope;
  if (scope.is_recording()) Scope::thread().retried_bytes = size;
}

template <class Function, class... Rest>
[[gnu::always_inline]] inline void* new_block(const Next<Function>& next, size_t align, size_t size,
                                              Rest... rest) {
  if (!is_new_counted_here()) [[unlikely]]
    return next.function()(size, rest...);

  // Under a limit the retries must go through malloc, where they can be refused.
  const bool tries_first =
      linkage.new_owner != NewOwner::unknown_allocator || settings.has_limit(Memory::heap);
  if (tries_first) {
    if (void* const block = allocate(size, [&] { return first_try(size, align); })) [[likely]] {
      return block;
    }
  }
  void* const function = settings.has_limit(Memory::heap) ? next.standard : next.next;
  if (function == next.standard && tries_first) expect_retry(size);
  void* const block = reinterpret_cast<Function*>(function)(size, rest...);
  expect_retry(0);
  return adopt(block, size);
}

template <class Function, class... Rest>
[[gnu::always_inline]] inline void delete_block(const Next<Function>& next, Word block,
                                                Rest... rest) {
  if (is_new_counted_here()) [[likely]]
    release(as_pointer(block));
  // A block that first_try got from malloc must go back to free: a sanitizer checks that.
  const bool is_from_malloc =
      linkage.new_owner == NewOwner::standard_library ||
      (linkage.new_owner == NewOwner::unknown_allocator && settings.has_limit(Memory::heap));
  if (is_from_malloc) [[likely]]
    return next_free.function()(block);
  next.function()(block, rest...);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of names.
#define PEAKMARK_NEW(symbol, align, ...)                        \
  PEAKMARK_HOOK(void*, symbol, (PEAKMARK_WORDS(__VA_ARGS__))) { \
    return new_block(next_##symbol, align, __VA_ARGS__);        \
  }
#define PEAKMARK_DELETE(symbol, ...)                           \
  PEAKMARK_HOOK(void, symbol, (PEAKMARK_WORDS(__VA_ARGS__))) { \
    delete_block(next_##symbol, __VA_ARGS__);                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
PEAKMARK_NEW(_Znwm, 0, size)
PEAKMARK_NEW(_Znam, 0, size)
PEAKMARK_NEW(_ZnwmRKSt9nothrow_t, 0, size, tag)
PEAKMARK_NEW(_ZnamRKSt9nothrow_t, 0, size, tag)
PEAKMARK_NEW(_ZnwmSt11align_val_t, align, size, align)
PEAKMARK_NEW(_ZnamSt11align_val_t, align, size, align)
PEAKMARK_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, align, size, align, tag)
PEAKMARK_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, align, size, align, tag)

PEAKMARK_DELETE(_ZdlPv, block)
PEAKMARK_DELETE(_ZdaPv, block)
PEAKMARK_DELETE(_ZdlPvm, block, size)
PEAKMARK_DELETE(_ZdaPvm, block, size)
PEAKMARK_DELETE(_ZdlPvRKSt9nothrow_t, block, tag)
PEAKMARK_DELETE(_ZdaPvRKSt9nothrow_t, block, tag)
PEAKMARK_DELETE(_ZdlPvSt11align_val_t, block, align)
PEAKMARK_DELETE(_ZdaPvSt11align_val_t, block, align)
PEAKMARK_DELETE(_ZdlPvmSt11align_val_t, block, size, align)
PEAKMARK_DELETE(_ZdaPvmSt11align_val_t, block, size, align)
PEAKMARK_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, block, align, tag)
PEAKMARK_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, block, align, tag)
// clang-format on

}  // namespace peakmark::probe

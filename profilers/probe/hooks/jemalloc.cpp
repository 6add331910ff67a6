// jemalloc's own functions.
#include <algorithm>

#include "probe/hooks/heap_hooks.hpp"

namespace peakmark::probe {

// clang-format off
PEAKMARK_ALLOCATES(mallocx, (size, flags), size)
PEAKMARK_RESIZES(rallocx, (block, size, flags), size)
PEAKMARK_RELEASES(dallocx, (block, flags))
PEAKMARK_RELEASES(sdallocx, (block, size, flags))
// clang-format on

/// Resizes in place, and returns the size that the block then has.
PEAKMARK_HOOK(size_t, xallocx, (void* block, size_t size, size_t extra, int flags)) {
  const size_t real_size = next_xallocx(block, size, extra, flags);
  if (real_size >= size) resized_in_place(block, size + std::min(real_size - size, extra));
  return real_size;
}

}  // namespace peakmark::probe

// The allocator's own functions, for hooks that are built on them.
#pragma once

#include <cstddef>

#include "probe/linking/hook.hpp"

namespace peakmark::probe {

extern constinit Next<void*(size_t)> next_malloc;
extern constinit Next<void*(size_t, size_t)> next_aligned_alloc;
extern constinit Next<void*(size_t, size_t)> next_memalign;
extern constinit Next<void(void*)> next_free;

}  // namespace peakmark::probe

#pragma once

#include <cstdint>

namespace peakmark::probe {

/// GpuRuntime bits. A forked child keeps its parent's hooks, so this outlives a fork.
inline constinit std::uint32_t attached_runtimes = 0;

/// Records which GPU runtimes are loaded. It takes the loader's lock. For a recording scope.
void note_gpu_runtimes();

}  // namespace peakmark::probe

#pragma once

#include <cstdint>

namespace peakmark::probe {

/// GpuRuntime bits. A forked child keeps its parent's hooks, so this outlives a fork.
inline constinit std::uint32_t attached_runtimes = 0;

/// Records which GPU runtimes are loaded. It takes the loader's lock. For a recording scope.
void note_gpu_runtimes();

/// Records if a file that the program has mapped is an accelerator's. For a recording scope.
void note_mapped_file(int file);

}  // namespace peakmark::probe

#pragma once

namespace peakmark::probe {

/// Records which GPU runtimes are loaded. It takes the loader's lock. For a recording scope.
void note_gpu_runtimes();

/// Records if a file that the program has mapped is an accelerator's. For a recording scope.
void note_mapped_file(int file);

}  // namespace peakmark::probe

#pragma once

#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

/// If peakmark asked for a timed loop, and the module has Google Benchmark, hooks the functions
/// around its loops. None of the module's code may have run.
void take_up_benchmark_library(const LoadedModule& module);

}  // namespace peakmark::probe

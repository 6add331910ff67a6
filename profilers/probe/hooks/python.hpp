#pragma once

#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

/// If the module is a Python interpreter that has not run yet, starts to read its frames, and to
/// count its blocks if they would bypass malloc.
void take_up_python(const LoadedModule& module);

}  // namespace peakmark::probe

#pragma once

#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

/// If the module is a Python interpreter that has not run yet, starts to read its frames.
void take_up_python(const LoadedModule& module);

/// Whether this mapping is an arena of Python's own mimalloc, which is inlined and takes a gigabyte
/// at a time. If so, its objects count as heap from now on. That cannot begin earlier: the
/// interpreter chooses its allocators as it starts. For inside a recording Scope.
bool take_over_python_arena(const void* caller, std::size_t bytes, int flags);

}  // namespace peakmark::probe

// A library that is opened with RTLD_DEEPBIND binds to its own dependencies, and so skips the hook.
// Its look-ups are brought back to the hook. Its linked calls cannot be, so they are reported.
#pragma once

namespace peakmark::device::cuda {

/// Reports if what this thread last opened with RTLD_DEEPBIND is linked past the hook. A wrapper
/// that returned from dlopen would change its search path, so this waits for the next dlsym.
void check_deep_binding();

}  // namespace peakmark::device::cuda

#pragma once

#include "probe/base/shared_word.hpp"

namespace peakmark::device::cuda {

/// Set by every dlsym, since one follows the loading of an extension module or a plugin.
inline constinit bool may_have_new_modules = true;

void note_caches();

}  // namespace peakmark::device::cuda

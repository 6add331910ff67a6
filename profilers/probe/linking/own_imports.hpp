#pragma once

namespace peakmark::probe {

/// Points the probe's own calls straight at libc. A sanitizer stands in front of `strcmp`, `memcpy`
/// and the like: it would crash if called while it starts, and report races in the probe's tables.
void bind_own_imports_to_libc();

}  // namespace peakmark::probe

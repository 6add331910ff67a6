// A parent that the probe is not in, such as a static one, can hand it to a program that is linked
// with musl. That loader refuses to start the program if a symbol is missing, so those that only
// glibc has are weak. Every file of the probe is compiled with this one.
#pragma once

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/single_threaded.h>

#pragma weak _dl_find_object
#pragma weak gnu_get_libc_version
#pragma weak __libc_single_threaded

/// What pthread_atfork calls, through a strong reference.
extern "C" [[gnu::weak]] int __register_atfork(void (*before)(), void (*in_parent)(),
                                               void (*in_child)(), void* module);

namespace peakmark::probe {

/// Without it, every hook only passes its call on.
inline bool has_glibc() { return __register_atfork != nullptr && _dl_find_object != nullptr; }

}  // namespace peakmark::probe

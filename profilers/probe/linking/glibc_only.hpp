// What only glibc has, or only a recent one, is weak. So one build loads on any glibc from 2.28,
// and on musl: a parent that the probe is not in, such as a static one, can hand it to a program
// that is linked with that. Every file of the probe is compiled with this one.
#pragma once

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#ifndef DLFO_STRUCT_HAS_EH_DBASE
/// As glibc 2.35 lays it out on 64-bit machines.
struct dl_find_object {  // NOLINT(readability-identifier-naming)
  unsigned long long dlfo_flags;
  void* dlfo_map_start;
  void* dlfo_map_end;
  link_map* dlfo_link_map;
  void* dlfo_eh_frame;
  unsigned long long reserved[7];
};
extern "C" int _dl_find_object(void* address, dl_find_object* found) noexcept;
#endif
extern "C" char __libc_single_threaded;

#pragma weak _dl_find_object         // From 2.35. Call find_module.
#pragma weak __libc_single_threaded  // From 2.32. Call is_single_threaded.
#pragma weak _r_debug
#pragma weak gnu_get_libc_version

/// What pthread_atfork calls, through a strong reference.
extern "C" [[gnu::weak]] int __register_atfork(void (*before)(), void (*in_parent)(),
                                               void (*in_child)(), void* module);

namespace peakmark::probe {

/// Without it, every hook only passes its call on.
inline bool has_glibc() { return __register_atfork != nullptr && &_r_debug != nullptr; }

/// Linking points it at libc's flag, if there is one. That spares each allocation a test for null.
inline constinit const char* single_threaded_flag = "";

/// False if libc does not tell.
inline bool is_single_threaded() { return *single_threaded_flag != 0; }
/// False if libc does not tell.
inline bool has_had_threads() {
  return &__libc_single_threaded != nullptr && !is_single_threaded();
}

}  // namespace peakmark::probe

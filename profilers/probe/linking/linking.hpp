#pragma once

#include <pthread.h>

#include <array>

#include "probe/linking/hook.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

/// Whose operator new the program would call without the probe.
enum class NewOwner {
  other,              ///< It takes its memory from malloc or mmap, where the probe counts it.
  standard_library,   ///< libstdc++'s, none of whose forms the program replaces.
  known_allocator,    ///< That of jemalloc, mimalloc or tcmalloc: the same as its malloc.
  unknown_allocator,  ///< That of some other library which also defines malloc.
};

/// What the program is linked with. It holds for a forked child too.
struct Linkage {
  bool is_done = false;
  NewOwner new_owner = NewOwner::other;
  bool has_own_malloc = false;       ///< Something ahead of the probe defines it.
  bool has_other_namespace = false;  ///< It has called dlmopen.
  /// No other library has a function that a hook passes on to, new and delete aside. Then all
  /// blocks that the probe sees are glibc's, and at least 32 bytes apart.
  bool is_glibc_alone = true;
  const char* probe_path = "";
  const char* allocator_path = "";
  std::array<AddressRange, 4> allocator_code{};
  pthread_t first_thread{};
  void* mallctl = nullptr;
  void* mi_heap_visit_blocks = nullptr;

  [[nodiscard]] bool is_in_allocator(const void* address) const {
    for (const AddressRange& range : allocator_code) {
      if (range.contains(address)) return true;
    }
    return false;
  }
};

inline constinit Linkage linkage;

/// Finds every hook's next function, without allocating. It runs before any library is opened
/// with dlopen and before any thread starts, since both allocate.
void link_hooks();

/// For a hook that calls its next function before it opens a Scope.
inline void ensure_linked() {
  if (!linkage.is_done) [[unlikely]]
    link_hooks();
}

}  // namespace peakmark::probe

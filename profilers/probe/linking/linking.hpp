#pragma once

#include <pthread.h>

#include <array>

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
  std::uint32_t attached_runtimes = 0;  ///< GpuRuntime bits: those whose calls come to the probe.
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

/// If a module can open libraries or look symbols up, points libc's own symbols at the hooks. That
/// copies some twenty of libc's pages, which most short commands are spared.
void prepare_for_lookups_by(const LoadedModule& module);

/// A hook may be called before any constructor.
inline void ensure_linked() {
  if (!linkage.is_done) [[unlikely]]
    link_hooks();
}

/// A function that the probe stands in front of. All are in one section, which link_hooks fills in.
struct alignas(32) Hook {
  const char* name;
  void* own = nullptr;       ///< The probe's definition.
  void* next = nullptr;      ///< The one that the program would call without the probe.
  void* standard = nullptr;  ///< libstdc++'s, if that has one, and otherwise `next`.
};

extern "C" {
[[gnu::visibility("hidden")]] extern Hook __start_peakmark_hooks[];
[[gnu::visibility("hidden")]] extern Hook __stop_peakmark_hooks[];
}

inline std::span<Hook> hooks() { return {__start_peakmark_hooks, __stop_peakmark_hooks}; }

template <class Function>
struct Next : Hook {
  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    ensure_linked();
    return function()(arguments...);
  }
  /// Spares that test. For a hook that has opened a Scope, which links.
  [[nodiscard]] Function* function() const { return reinterpret_cast<Function*>(next); }
};

}  // namespace peakmark::probe

/// Starts the definition of a hook, and declares `next_<name>`, which calls the real function.
/// The symbol is named apart from the function, so that it cannot clash with libc's declaration.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define PEAKMARK_HOOK(Result, name, parameters)                                                \
  [[gnu::section("peakmark_hooks"), gnu::used]] constinit Next<Result parameters> next_##name{ \
      {#name}};                                                                                \
  extern "C" [[gnu::visibility("default")]] Result hook_##name parameters __asm__(#name);      \
  Result hook_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

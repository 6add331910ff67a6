#pragma once

#include <cstdint>
#include <span>

namespace peakmark::probe {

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
    return reinterpret_cast<Function*>(next)(arguments...);
  }
};

}  // namespace peakmark::probe

/// Starts the definition of a hook, and declares `next_<name>`, which calls the real function.
/// The symbol is named apart from the function, so that it cannot clash with libc's declaration.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define PEAKMARK_HOOK_AS(Result, name, symbol, parameters)                                 \
  [[gnu::section("peakmark_hooks"),                                                        \
    gnu::used]] constinit ::peakmark::probe::Next<Result parameters>                       \
      next_##name{{symbol}};                                                               \
  extern "C" [[gnu::visibility("default")]] Result hook_##name parameters __asm__(symbol); \
  Result hook_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define PEAKMARK_HOOK(Result, name, parameters) PEAKMARK_HOOK_AS(Result, name, #name, parameters)

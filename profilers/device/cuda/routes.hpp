// The four routes to a driver function: linked, dlsym, cuGetProcAddress, and a cuGetProcAddress
// that was itself found in one of those ways.
#pragma once

#include "device/cuda/api.hpp"
#include "device/cuda/turn.hpp"

namespace peakmark::device::cuda {

/// A function of the driver, found when first called.
struct Symbol {
  const char* name;
  void* address = nullptr;
  bool is_missing = false;

  /// Null if no loaded library defines it.
  void* resolve();

  template <class... Arguments>
  Result operator()(Arguments... arguments) {
    void* const function = resolve();
    if (function == nullptr) return kNotFound;
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }
};

/// One version of one function. A look-up can give another address than the linker does, as under
/// a tool that shares a GPU, so each has its own way in and its own way on.
struct alignas(64) Hook {
  Symbol linked;
  Symbol looked_up;
  int since_version;  ///< From this, cuGetProcAddress gives this symbol for its plain name.
  void* (*stand_in)();
};

/// Null if no hook has that symbol.
Hook* hook_named(const char* name);
/// Whether the address is in this library.
bool is_own(void* address);

using Dlsym = void*(void*, const char*);
Dlsym* real_dlsym();

// The last call in each must compile to a jump, since the real function tells by its return address
// who is asking. Tests hold them to that.
extern "C" [[gnu::visibility("default")]] void* hook_dlsym(void* library,
                                                           const char* name) __asm__("dlsym");
extern "C" [[gnu::visibility("default")]] void* hook_dlopen(const char* file,
                                                            int flags) __asm__("dlopen");

}  // namespace peakmark::device::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter and argument lists.

/// Defines a hook. `body` is an expression, in which `call()` calls the driver.
#define PEAKMARK_CUDA_PLAIN_HOOK(symbol, since_version, parameters, arguments, body)      \
  static Result looked_up_##symbol parameters;                                            \
  [[gnu::section("peakmark_cuda_hooks"), gnu::used]] static constinit Hook hook_##symbol{ \
      {#symbol}, {#symbol}, since_version, [] {                                           \
        return reinterpret_cast<void*>(looked_up_##symbol);                               \
      }};                                                                                 \
  static auto handler_of_##symbol(Symbol& real) {                                         \
    return [&real] parameters -> Result {                                                 \
      const auto call = [&] { return real arguments; };                                   \
      return has_probe() ? body : call();                                                 \
    };                                                                                    \
  }                                                                                       \
  static Result looked_up_##symbol parameters {                                           \
    return handler_of_##symbol(hook_##symbol.looked_up) arguments;                        \
  }                                                                                       \
  extern "C" [[gnu::visibility("default")]] Result symbol parameters {                    \
    return handler_of_##symbol(hook_##symbol.linked) arguments;                           \
  }

/// The same, with `body` run in its turn. A call from inside another hook only passes through.
#define PEAKMARK_CUDA_HOOK(symbol, since_version, parameters, arguments, body) \
  PEAKMARK_CUDA_PLAIN_HOOK(symbol, since_version, parameters, arguments,       \
                           in_turn(call, [&] { return body; }))

// NOLINTEND(bugprone-macro-parentheses)

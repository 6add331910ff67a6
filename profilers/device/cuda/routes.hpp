// The four routes to a driver function: linked, dlsym, cuGetProcAddress, and a cuGetProcAddress
// that was itself found in one of those ways.
#pragma once

#include <string_view>
#include <tuple>
#include <utility>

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
  [[nodiscard]] bool is_per_thread() const { return std::string_view(name).ends_with("_ptsz"); }

  template <class... Arguments>
  Result operator()(Arguments... arguments) {
    void* const function = resolve();
    if (function == nullptr) return kNotFound;
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }
};

/// A hooked function takes at most five integers and pointers, so each is passed on as five words.
using Word = std::uint64_t;

/// What the program asked of the driver.
struct Call {
  Symbol& function;
  std::array<Word, 5> words;

  Result operator()() const { return std::apply(function, words); }
};

/// An address that a look-up gave, and the function that the program is given in its place.
struct LookUp {
  Symbol target;
  Result (*entry)(Word, Word, Word, Word, Word);
};

/// One version of one function. Under a tool that shares a GPU, the linker and each kind of look-up
/// can give different addresses for it, so each address has its own way in and its own way on.
struct alignas(256) Hook {
  Symbol linked;
  int since_version;  ///< From this, cuGetProcAddress gives this symbol for its plain name.
  std::array<LookUp, 4> look_ups;
};

/// Null if no hook has that symbol.
Hook* hook_named(const char* name);
/// Whether the address is in this library.
bool is_own(void* address);

using Dlsym = void*(void*, const char*);
/// For the hook's own look-ups.
Dlsym* libc_dlsym();
/// The one that the program would have called: libc's, or that of a library in front of it.
Dlsym* real_dlsym();

/// Reports if what this thread last opened with RTLD_DEEPBIND is linked past the hook. A wrapper
/// that returned from dlopen would change its search path, so this waits for the next dlsym.
void check_deep_binding();

// The last call in each must compile to a jump, since the real function tells by its return address
// who is asking. Tests hold them to that.
extern "C" [[gnu::visibility("default")]] void* hook_dlsym(void* library,
                                                           const char* name) __asm__("dlsym");
extern "C" [[gnu::visibility("default")]] void* hook_dlopen(const char* file,
                                                            int flags) __asm__("dlopen");

template <class... Parameters>
Result handle(Result (*handler)(const Call&, Parameters...), bool takes_turn, const Call& call) {
  const auto handle_with = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return handler(call, (Parameters)call.words[Index]...);
  };
  const auto body = [&] { return handle_with(std::index_sequence_for<Parameters...>()); };
  if (!has_probe()) return call();
  return takes_turn ? in_turn(call, body) : body();
}

template <auto Handler, bool TakesTurn, Hook& Own, std::size_t Index>
Result handle_looked_up(Word a, Word b, Word c, Word d, Word e) {
  return handle(Handler, TakesTurn, {Own.look_ups[Index].target, {a, b, c, d, e}});
}

template <auto Handler, bool TakesTurn, Hook& Own>
constexpr Hook make_hook(const char* symbol, int since_version) {
  return [=]<std::size_t... Index>(std::index_sequence<Index...>) {
    return Hook{{symbol},
                since_version,
                {LookUp{{symbol}, handle_looked_up<Handler, TakesTurn, Own, Index>}...}};
  }
  (std::make_index_sequence<std::tuple_size_v<decltype(Hook::look_ups)>>());
}

}  // namespace peakmark::device::cuda

#define PEAKMARK_CUDA_DEFINE(symbol, since_version, handler, takes_turn)                   \
  [[gnu::section("peakmark_cuda_hooks"), gnu::used]] static constinit Hook hook_##symbol = \
      make_hook<handler, takes_turn, hook_##symbol>(#symbol, since_version);               \
  extern "C" [[gnu::visibility("default")]] Result symbol(Word a, Word b, Word c, Word d,  \
                                                          Word e) {                        \
    return handle(handler, takes_turn, {hook_##symbol.linked, {a, b, c, d, e}});           \
  }

/// Defines a hook. `handler` takes the Call, then as many of the function's parameters as it needs.
/// It runs in its turn, and a call from inside another hook only passes through.
#define PEAKMARK_CUDA_HOOK(...) PEAKMARK_CUDA_DEFINE(__VA_ARGS__, true)
/// The same, with no turn.
#define PEAKMARK_CUDA_PLAIN_HOOK(...) PEAKMARK_CUDA_DEFINE(__VA_ARGS__, false)

// A library that is opened with RTLD_DEEPBIND binds to its own dependencies, and so skips the hook.
// Its look-ups are brought back to the hook. Its linked calls cannot be, so they are reported.
#include <dlfcn.h>

#include <algorithm>

#include "device/cuda/routes.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::device::cuda {
namespace {

using probe::LoadedModule;

/// The position of the first module that is still to be checked; 0 if there is none.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t first_unchecked = 0;

void report_missed() { record::peakmark_device_runtime(record::kDeepBoundCuda, false); }

bool is_linked_past_hook(const LoadedModule& module) {
  const auto skips_hook = [&](const probe::ElfRelocation& relocation) {
    const probe::ElfSymbol& symbol = module.symbol_of(relocation);
    if (symbol.st_shndx != SHN_UNDEF || hook_named(module.name_of(symbol)) == nullptr) return false;
    return !is_own(*module.slot_of(relocation));
  };
  return std::ranges::any_of(module.call_relocations(), skips_hook) ||
         std::ranges::any_of(module.data_relocations(), skips_hook);
}

using Dlopen = void*(const char*, int);

[[gnu::noinline]] Dlopen* real_dlopen() {
  static constinit void* real = nullptr;
  if (probe::load(real) == nullptr) probe::store(real, libc_dlsym()(RTLD_NEXT, "dlopen"));
  return reinterpret_cast<Dlopen*>(probe::load(real));
}

/// Points libc's own symbol at the hook. Not if another library stands between the two: that one
/// may look up the next definition, and must not get the hook.
template <class Function>
bool redirect(const LoadedModule& libc, const char* name, Function* real, Function* hook) {
  bool is_done = false;
  if (!libc.contains(reinterpret_cast<void*>(real))) return is_done;
  libc.with_write_access(libc.symbol_table(), [&] {
    libc.redirect(name, reinterpret_cast<void*>(hook));
    libc.redirect(name, reinterpret_cast<void*>(hook), LoadedModule::Version::superseded);
    is_done = true;
  });
  return is_done;
}

[[gnu::noinline]] void before_dlopen(int flags) {
  check_deep_binding();
  if ((flags & RTLD_DEEPBIND) == 0 || !has_probe()) return;
  // Outside the loop, which holds a lock of the loader's.
  Dlsym* const next_dlsym = real_dlsym();
  Dlopen* const next_dlopen = real_dlopen();
  void* const in_libc = reinterpret_cast<void*>(libc_dlsym());
  probe::for_each_module([&](const LoadedModule& module) {
    static constinit bool is_redirected = false;
    ++first_unchecked;
    if (!module.contains(in_libc) || std::exchange(is_redirected, true)) return;
    if (!redirect(module, "dlsym", next_dlsym, hook_dlsym)) report_missed();
    redirect(module, "dlopen", next_dlopen, hook_dlopen);
  });
}

[[gnu::destructor]] void at_unload() { check_deep_binding(); }

}  // namespace

void check_deep_binding() {
  if (first_unchecked == 0) return;
  std::size_t position = 0;
  const std::size_t first = std::exchange(first_unchecked, 0);
  bool is_missed = false;
  probe::for_each_module([&](const LoadedModule& module) {
    is_missed = is_missed || (position++ >= first && is_linked_past_hook(module));
  });
  if (is_missed) report_missed();
}

void* hook_dlopen(const char* file, int flags) {
  before_dlopen(flags);
  return real_dlopen()(file, flags);
}

}  // namespace peakmark::device::cuda

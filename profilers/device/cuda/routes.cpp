#include "device/cuda/routes.hpp"

#include <dlfcn.h>

#include <span>
#include <string_view>

#include "device/cuda/caches.hpp"
#include "probe/linking/loaded_module.hpp"

extern "C" {
[[gnu::visibility("hidden")]] extern peakmark::device::cuda::Hook __start_peakmark_cuda_hooks[];
[[gnu::visibility("hidden")]] extern peakmark::device::cuda::Hook __stop_peakmark_cuda_hooks[];
}

namespace peakmark::device::cuda {
namespace {

using probe::load;
using probe::next_definition;
using probe::store;

/// Every later glibc for the machine has its symbols too.
#if defined(__x86_64__)
constexpr const char* kFirstGlibc = "GLIBC_2.2.5";
#else
constexpr const char* kFirstGlibc = "GLIBC_2.17";
#endif

std::span<Hook> hooks() { return {__start_peakmark_cuda_hooks, __stop_peakmark_cuda_hooks}; }

/// Null if the address is in no library.
const void* library_at(void* address) {
  if (dl_find_object found; _dl_find_object != nullptr) {
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : nullptr;
  }
  const void* library = nullptr;
  probe::for_each_module([&](const probe::LoadedModule& module) {
    if (module.contains(address)) library = module.segments().data();
  });
  return library;
}

void* entry_for(Hook& hook, void* real) {
  if (real == nullptr || is_own(real)) return real;
  for (LookUp& look_up : hook.look_ups) {
    if (load(look_up.target.address) == real) return reinterpret_cast<void*>(look_up.entry);
  }
  for (LookUp& look_up : hook.look_ups) {
    // One whose library was closed is free again.
    void* const known = load(look_up.target.address);
    if (known != nullptr && library_at(known) != nullptr) continue;
    if (probe::replace_if(look_up.target.address, known, real) ||
        load(look_up.target.address) == real) {
      return reinterpret_cast<void*>(look_up.entry);
    }
  }
  if (has_probe()) record::peakmark_device_untracked();
  return real;
}

/// The hook for what cuGetProcAddress gives: the latest symbol of that name that is old enough.
Hook* hook_for(std::string_view name, int version, std::uint64_t flags) {
  const auto rank = [](const Hook& hook) {
    return std::pair(hook.since_version, hook.linked.is_per_thread());
  };
  Hook* best = nullptr;
  for (Hook& hook : hooks()) {
    const std::string_view symbol = hook.linked.name;
    const bool is_named = symbol.starts_with(name) && symbol.find('_') >= name.size() &&
                          (symbol.size() == name.size() || symbol[name.size()] == '_');
    if (!is_named || hook.since_version > version) continue;
    if (rank(hook).second && (flags & kPerThreadLookUp) == 0) continue;
    if (best == nullptr || rank(hook) > rank(*best)) best = &hook;
  }
  return best;
}

Result get_proc_address(const Call& call, const char* name, void** address, int version,
                        std::uint64_t flags) {
  const Result result = call();
  if (result != kSuccess || name == nullptr || address == nullptr) return result;
  if (Hook* const hook = hook_for(name, version, flags)) *address = entry_for(*hook, *address);
  return result;
}

[[gnu::noinline]] void* look_up_hooked(void* library, const char* name, Hook& hook) {
  void* const found = real_dlsym()(library, name);
  // With no driver behind the hook's own symbol, the look-up must fail as it would have.
  if (found != nullptr && is_own(found) && next_definition(name) == nullptr) {
    void* const missing = libc_dlsym()(RTLD_NEXT, name);
    probe::keep_order();  // Not a jump: RTLD_NEXT is to start from here.
    return missing;
  }
  return entry_for(hook, found);
}

[[gnu::constructor]] void at_load() {
  if (has_probe()) record::peakmark_device_runtime(record::kCuda, true);
}

}  // namespace

bool is_own(void* address) { return library_at(address) == library_at(hooks().data()); }

Dlsym* libc_dlsym() {
  static constinit void* real = nullptr;
  if (load(real) == nullptr) store(real, dlvsym(RTLD_NEXT, "dlsym", kFirstGlibc));
  return reinterpret_cast<Dlsym*>(load(real));
}

[[gnu::noinline]] Dlsym* real_dlsym() {
  static constinit void* real = nullptr;
  // Not dlvsym, which passes over a definition that has no version.
  if (load(real) == nullptr) store(real, libc_dlsym()(RTLD_NEXT, "dlsym"));
  return reinterpret_cast<Dlsym*>(load(real));
}

[[gnu::noinline]] Hook* hook_named(const char* name) {
  // A sanitizer calls dlsym before its own string functions work.
  if (name[0] != 'c' || name[1] != 'u' || name[2] < 'A' || name[2] > 'Z') return nullptr;
  for (Hook& hook : hooks()) {
    if (std::string_view(hook.linked.name) == name) return &hook;
  }
  return nullptr;
}

void* Symbol::resolve() {
  // The program may have closed the driver and opened it again.
  if (void* const known = load(address); known != nullptr && library_at(known) != nullptr) {
    return known;
  }
  if (load(is_missing)) return nullptr;
  void* const found = next_definition(name);
  store(address, found);
  // A driver that is loaded will not gain the function.
  if (found == nullptr && next_definition("cuInit") != nullptr) store(is_missing, true);
  return found;
}

void* hook_dlsym(void* library, const char* name) {
  check_deep_binding();
  store(may_have_new_modules, true);
  Hook* const hook = library == RTLD_NEXT ? nullptr : hook_named(name);
  if (hook != nullptr) return look_up_hooked(library, name, *hook);
  return real_dlsym()(library, name);
}

PEAKMARK_CUDA_PLAIN_HOOK(cuGetProcAddress, 0, get_proc_address)
PEAKMARK_CUDA_PLAIN_HOOK(cuGetProcAddress_v2, 12000, get_proc_address)

}  // namespace peakmark::device::cuda

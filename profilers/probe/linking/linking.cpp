#include "probe/linking/linking.hpp"

#include <algorithm>
#include <string_view>

#include "probe/linking/find_module.hpp"

namespace peakmark::probe {
namespace {

Hook& hook_named(std::string_view name) {
  return *std::find_if(hooks().begin(), hooks().end(),
                       [name](const Hook& hook) { return hook.name == name; });
}

bool is_new_or_delete(const Hook& hook) { return hook.name[0] == '_' && hook.name[1] == 'Z'; }

/// Points the probe's own calls straight at libc. A sanitizer stands in front of `strcmp`, `memcpy`
/// and the like: it would crash if called while it starts, and report races in the probe's tables.
/// It stands in front of dl_iterate_phdr too.
void bind_own_imports_to_libc() {
  if (!has_glibc()) return;
  const LoadedModule probe(find_library_at_start(hooks().data()));
  const LoadedModule libc(find_library_at_start(gnu_get_libc_version()));
  for (const ElfRelocation& relocation : probe.data_relocations()) {
    const ElfSymbol& wanted = probe.symbol_of(relocation);
    if (wanted.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(wanted.st_info) != STT_FUNC) continue;
    void** const slot = probe.slot_of(relocation);
    if (libc.contains(*slot)) continue;
    if (void* const function = libc.address_of(probe.name_of(wanted))) {
      probe.with_write_access(slot, [&] { *slot = function; });
    }
  }
}

/// Reads the modules in search order, and gives each hook the first definition after the probe's.
class Resolver {
 public:
  void visit(const LoadedModule& module) {
    if (module.is_own()) {
      is_past_probe_ = true;
      linkage.probe_path = module.path();
      for (Hook& hook : hooks()) hook.own = module.address_of(hook.name);
    } else if (is_past_probe_) {
      take_definitions(module);
    } else {
      note_replacements(module);
    }
  }

 private:
  void note_replacements(const LoadedModule& module) {
    if (module.find("malloc") != nullptr) linkage.has_own_malloc = true;
    for (const Hook& hook : hooks()) {
      if (is_new_or_delete(hook) && module.find(hook.name) != nullptr) is_new_replaced_ = true;
    }
  }

  void take_definitions(const LoadedModule& module) {
    const bool is_standard_library = module.file_name().starts_with("libstdc++.so");
    for (Hook& hook : hooks()) {
      void* const address = module.address_of(hook.name);
      if (address == nullptr) continue;
      if (hook.standard == nullptr || is_standard_library) hook.standard = address;
      if (hook.next != nullptr) continue;
      hook.next = address;
      if (is_new_or_delete(hook) && !is_standard_library) is_new_replaced_ = true;
      if (!is_new_or_delete(hook) && !module.is_libc()) linkage.is_glibc_alone = false;
    }

    const bool owns_malloc = module.contains(malloc_.next);
    if (owns_malloc) {
      linkage.allocator_path = module.path();
      linkage.mallctl = module.address_of("mallctl");
    }
    if (module.find("malloc") != nullptr && !module.is_libc() &&
        allocator_count_ < linkage.allocator_code.size()) {
      linkage.allocator_code[allocator_count_++] = module.range();
    }
    if (linkage.mi_heap_visit_blocks == nullptr) {
      linkage.mi_heap_visit_blocks = module.address_of("mi_heap_visit_blocks");
    }
    if (module.contains(new_.next)) {
      linkage.new_owner = new_owner(module, is_standard_library, owns_malloc);
    }
  }

  [[nodiscard]] NewOwner new_owner(const LoadedModule& module, bool is_standard_library,
                                   bool owns_malloc) const {
    if (linkage.has_own_malloc) return NewOwner::other;
    if (is_standard_library) return is_new_replaced_ ? NewOwner::other : NewOwner::standard_library;
    if (!owns_malloc) return NewOwner::other;
    const bool is_known = module.find("mallctl") != nullptr ||
                          module.find("mi_version") != nullptr ||
                          module.find("tc_version") != nullptr;
    return is_known ? NewOwner::known_allocator : NewOwner::unknown_allocator;
  }

  const Hook& malloc_ = hook_named("malloc");
  const Hook& new_ = hook_named("_Znwm");
  bool is_past_probe_ = false;
  bool is_new_replaced_ = false;
  std::size_t allocator_count_ = 0;
};

/// Hides the hooks that nothing else defines. A plugin that brings its own operator new or
/// mi_malloc then binds to it, and dlsym finds what it would find without the probe.
void withdraw_unused_hooks(const LoadedModule& probe) {
  probe.with_write_access(probe.symbol_table(), [&] {
    for (const Hook& hook : hooks()) {
      if (hook.next == nullptr) probe.find(hook.name)->st_value = 0;
    }
  });
}

/// Undoes what the loader did before they were hidden: code that tests a weak `mallocx` or
/// `sdallocx` must not conclude that jemalloc is there.
void unbind_weak_references(const LoadedModule& module) {
  for (const ElfRelocation& relocation : module.data_relocations()) {
    const ElfSymbol& symbol = module.symbol_of(relocation);
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
    void** const slot = module.slot_of(relocation);
    if (std::any_of(hooks().begin(), hooks().end(), [slot](const Hook& hook) {
          return hook.next == nullptr && hook.own == *slot;
        })) {
      module.with_write_access(slot, [slot] { *slot = nullptr; });
    }
  }
}

/// Points libc's own symbols at the hooks. That catches a library opened with RTLD_DEEPBIND, and a
/// dlsym on libc's handle, with no need to wrap dlopen.
void redirect_libc(const LoadedModule& libc) {
  // A library in between may itself look up the next definition, and must not get the hook.
  const auto is_next = [&](const Hook& hook) { return libc.contains(hook.next); };
  if (std::ranges::none_of(hooks(), is_next)) return;
  libc.with_write_access(libc.symbol_table(), [&] {
    for (const Hook& hook : hooks()) {
      if (is_next(hook)) libc.redirect(hook.name, hook.own);
    }
  });
}

/// For a caller that took a withdrawn hook's address before the probe started.
void give_fallbacks() {
  constexpr std::pair<const char*, const char*> kFallbacks[] = {
      {"mallocx", "malloc"}, {"rallocx", "realloc"},  {"dallocx", "free"},
      {"sdallocx", "free"},  {"free_sized", "free"},  {"mi_malloc", "malloc"},
      {"mi_free", "free"},   {"tc_malloc", "malloc"}, {"tc_free", "free"}};
  for (const auto& [name, fallback] : kFallbacks) {
    Hook& hook = hook_named(name);
    if (hook.next == nullptr) hook.next = hook_named(fallback).next;
  }
}

}  // namespace

void prepare_for_lookups_by(const LoadedModule& module) {
  static constinit bool is_done = false;
  const auto is_imported = [&](const char* name) { return module.imports(name); };
  if (is_done ||
      std::ranges::none_of(std::array{"dlopen", "dlmopen", "dlsym", "dlvsym"}, is_imported))
    return;
  is_done = true;
  for_each_module([](const LoadedModule& other) {
    if (other.is_libc()) redirect_libc(other);
  });
}

void link_hooks() {
  bind_own_imports_to_libc();
  if (&__libc_single_threaded != nullptr) single_threaded_flag = &__libc_single_threaded;
  list_opened_modules();
  linkage.first_thread = pthread_self();
  Resolver resolver;
  for_each_module([&](const LoadedModule& module) { resolver.visit(module); });
  for_each_module([](const LoadedModule& module) {
    if (module.is_own()) {
      withdraw_unused_hooks(module);
    } else if (!module.is_libc()) {
      unbind_weak_references(module);
      prepare_for_lookups_by(module);
    }
  });
  give_fallbacks();
  linkage.is_done = true;
}

}  // namespace peakmark::probe

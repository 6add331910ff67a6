// Allocators that are linked into a library or a program, under names of their own.
#include <sys/auxv.h>

#include <utility>

#include "probe/base/hash_index.hpp"
#include "probe/hooks/heap_hooks.hpp"
#include "probe/hooks/loops.hpp"
#include "probe/hooks/python.hpp"
#include "probe/linking/find_module.hpp"
#include "probe/patching/detours.hpp"
#include "probe/patching/entry_points.hpp"

namespace peakmark::probe {
namespace {

struct HookedFunction;
using BundledHook = Word(Word, Word, Word, Word, Word, const HookedFunction&);

struct HookedFunction {
  BundledHook* hook = nullptr;  ///< Null for an unused one.
  void* next = nullptr;
  EntryPoint entry;
  BundleId bundle = 0;
};

constinit std::array<HookedFunction, 256> hooked_functions{};

class Call {
 public:
  Call(const std::array<Word, EntryPoint::kMostParameters + 1>& words, const HookedFunction& to)
      : words_(words), to_(to) {}

  [[nodiscard]] void* block() const { return as_pointer(words_[to_.entry.block]); }
  [[nodiscard]] void* key() const { return BlockSizes::key_of_close(block()); }
  [[nodiscard]] Word bytes() const {
    return product(words_[to_.entry.count], words_[to_.entry.size]);
  }

  Word operator()() const {
    using Function = Word(Word, Word, Word, Word, Word);
    return reinterpret_cast<Function*>(to_.next)(words_[0], words_[1], words_[2], words_[3],
                                                 words_[4]);
  }

  /// A new block where one is still listed means that that one was freed past the hooks.
  [[nodiscard]] void* key_of_new(Word block) const {
    void* const key = BlockSizes::key_of_close(as_pointer(block));
    if (settings.has_stacks ? process.block_sizes.has<true>(key, bytes())
                            : process.block_sizes.has<false>(key, bytes())) [[unlikely]] {
      note_missed(bytes());
    }
    return key;
  }

  [[gnu::cold]] void note_missed(Word bytes) const {
    const std::uint32_t key = set_key(ThreadLocal::kInsideProbe);
    if (load(process.key) != 0) process.bundles.note_missed(to_.bundle, bytes);
    leave_probe(key);
  }

 private:
  std::array<Word, EntryPoint::kMostParameters + 1> words_;  ///< The last is 1, for kNone.
  const HookedFunction& to_;
};

template <EntryPoint::Action Action>
Word bundled_hook(Word a, Word b, Word c, Word d, Word e, const HookedFunction& function) {
  const Call call({a, b, c, d, e, 1}, function);
  Word result = 0;
  if constexpr (Action == EntryPoint::allocates) {
    allocate(call.bytes(), [&] { return call.key_of_new(result = call()); });
  } else if constexpr (Action == EntryPoint::resizes) {
    resize(call.key(), call.bytes(),
           [&] { return BlockSizes::key_of_close(as_pointer(result = call())); });
  } else if constexpr (Action == EntryPoint::allocates_into) {
    const bool is_valid = b >= sizeof(void*) && std::has_single_bit(b);
    result = ENOMEM;
    allocate(is_valid ? call.bytes() : 0, [&] {
      const bool is_done = static_cast<int>(result = call()) == 0;
      return is_done ? call.key_of_new(*static_cast<Word*>(call.block())) : nullptr;
    });
  } else if constexpr (Action == EntryPoint::refills) {
    // Each refill serves many small blocks.
    if (const Scope scope; scope.is_recording()) {
      call.note_missed(std::max<Word>(call.bytes(), page_bytes()));
    }
    result = call();
  } else {
    if (Action == EntryPoint::releases) release(call.key());
    {
      const Scope scope(ThreadLocal::kInsideAllocator);  // So its mappings are not the program's.
      result = call();
    }
    if (Action == EntryPoint::resizes_in_place && result >= b) {
      resized_in_place(call.key(), b + std::min(result - b, c));
    }
  }
  return result;
}

BundledHook* hook_for(EntryPoint::Action action) {
  switch (action) {
    case EntryPoint::allocates: return bundled_hook<EntryPoint::allocates>;
    case EntryPoint::resizes: return bundled_hook<EntryPoint::resizes>;
    case EntryPoint::releases: return bundled_hook<EntryPoint::releases>;
    case EntryPoint::allocates_into: return bundled_hook<EntryPoint::allocates_into>;
    case EntryPoint::resizes_in_place: return bundled_hook<EntryPoint::resizes_in_place>;
    case EntryPoint::refills: return bundled_hook<EntryPoint::refills>;
    case EntryPoint::manages: break;
  }
  return bundled_hook<EntryPoint::manages>;
}

/// An address of its own for each hooked function. It compiles to a jump, and so leaves no frame.
template <std::size_t Index>
Word enter(Word a, Word b, Word c, Word d, Word e) {
  return hooked_functions[Index].hook(a, b, c, d, e, hooked_functions[Index]);
}

/// Not from a table, which the loader would have to relocate in every process.
template <std::size_t... Indexes>
void* entrance_of(std::size_t index, std::index_sequence<Indexes...> /*all*/) {
  void* found = nullptr;
  ((found = index == Indexes ? reinterpret_cast<void*>(&enter<Indexes>) : found), ...);
  return found;
}

/// Whether these see all of a program's own malloc, and would notice an inlined copy of it.
bool covers_own_malloc(const LoadedModule& module, std::span<const Detour> detours,
                       std::span<HookedFunction* const> functions) {
  const auto covers = [&](const char* name) {
    return std::ranges::any_of(detours, [address = module.address_of(name)](const Detour& one) {
      return one.function.code.data() == address;
    });
  };
  const auto is_slow_path = [](const HookedFunction* one) {
    return one->entry.action == EntryPoint::refills;
  };
  return module.path()[0] == '\0' && covers("malloc") && covers("free") &&
         module.find("_Znwm") == nullptr && std::ranges::any_of(functions, is_slow_path);
}

void take_over_malloc() {
  linkage.has_own_malloc = false;
  record_file.header().flags &= ~record::kOwnAllocator;
  // No library's malloc is in use, even if one was preloaded.
  linkage.allocator_path = "";
  linkage.mallctl = nullptr;
  record_file.append(record::Kind::allocator, linkage.allocator_path);
}

/// If it cannot hook every entry point, it hooks none.
bool hook_allocator(const LoadedModule& module, const SymbolFile& file,
                    const BundledAllocator& allocator, BundleId id) {
  static constinit std::array<Detour, 96> detours{};
  static constinit std::array<HookedFunction*, detours.size()> taken{};
  std::size_t count = 0;
  bool has_room = true;
  AddressRange code;
  file.for_each_function([&](const NamedFunction& function) {
    const auto begin = reinterpret_cast<std::uintptr_t>(function.code.data());
    if (allocator.owns(function.name)) {
      code = {.begin = code.end == 0 ? begin : std::min(code.begin, begin),
              .end = std::max(code.end, begin + function.code.size())};
    }
    const std::optional<EntryPoint> entry = allocator.entry_point_named(function.name);
    const auto is_alias = [&](const Detour& one) {
      return one.function.code.data() == function.code.data();
    };
    if (!entry || std::ranges::any_of(std::span(detours).first(count), is_alias)) return;
    auto* const unused = std::ranges::find(hooked_functions, nullptr, &HookedFunction::hook);
    has_room = has_room && unused != hooked_functions.end() && count < detours.size();
    if (!has_room) return;
    *unused = {.hook = hook_for(entry->action), .entry = *entry, .bundle = id};
    void* const entrance = entrance_of(unused - hooked_functions.data(),
                                       std::make_index_sequence<hooked_functions.size()>());
    taken[count] = unused;
    detours[count++] = {.function = function, .hook = entrance, .next = &unused->next};
  });
  Bundle::Hooked& hooked = bundles[id].hooked[allocator.family];
  if (has_room && install_detours(module, std::span(detours).first(count), hooked.landings)) {
    hooked.code = code;
    if (covers_own_malloc(module, std::span(detours).first(count), std::span(taken).first(count))) {
      take_over_malloc();
    }
    return true;
  }
  for (HookedFunction* const function : std::span(taken).first(count)) *function = {};
  return false;
}

/// `newest` may lie where one of them did.
void forget_unloaded(const dl_find_object& newest) {
  for (BundleId id = last_bundle; id != 0; --id) {
    Bundle& bundle = bundles[id];
    dl_find_object found;
    if (bundle.range.end == 0 ||
        (find_module(as_pointer(bundle.range.begin), found) &&
         found.dlfo_link_map == bundle.module && bundle.module != newest.dlfo_link_map)) {
      continue;
    }
    for (const auto& [code, landings] : bundle.hooked) {
      if (landings.end != 0) system_call(SYS_munmap, landings.begin, landings.end - landings.begin);
    }
    for (HookedFunction& function : hooked_functions) {
      if (function.bundle == id) function = {};
    }
    bundle = {.path_hash = bundle.path_hash};
  }
}

/// Returns 0 if there are too many.
BundleId add_bundle(const dl_find_object& found, const LoadedModule& module) {
  const std::uint64_t path_hash = mix_text(kHashSeed, module.path());
  BundleId id = 1;
  while (id <= last_bundle && (bundles[id].path_hash != path_hash || bundles[id].range.end != 0)) {
    ++id;
  }
  if (id == bundles.size()) return 0;
  bundles[id] = {.path_hash = path_hash, .module = found.dlfo_link_map, .range = module.range()};
  store(last_bundle, std::max(last_bundle, id));
  return id;
}

/// The usual hooks stand in front of a library that the program was started with.
bool is_behind_hooks(const LoadedModule& module) {
  return std::ranges::any_of(hooks(), [&](const Hook& hook) {
    return module.contains(hook.next) && std::string_view(hook.name).ends_with("malloc");
  });
}

void examine(const dl_find_object& found, bool has_not_run) {
  const LoadedModule module(found);
  if (has_not_run) take_up_python(module);
  if (has_not_run) take_up_benchmark_library(module);
  if (!may_bundle_allocator(module) || linkage.is_in_allocator(found.dlfo_map_start)) return;
  const ProcessScope scope;
  const BundleId id = scope.is_recording() ? add_bundle(found, module) : 0;
  if (id == 0 || !has_not_run || is_behind_hooks(module)) return;
  const SymbolFile file(module);
  for (const std::optional<BundledAllocator>& allocator : find_allocators(file)) {
    if (allocator && hook_allocator(module, file, *allocator, id)) bundles[id].is_hooked = true;
  }
  if (bundles[id].is_hooked) record_file.set_flag(record::kBundledHeap);
}

/// Libraries' constructors may call into the program, and they run before its own start-up code.
void examine_program() {
  static constinit bool is_done = false;
  dl_find_object program;
  // The probe cannot read its settings before libc has the environment.
  if (environ == nullptr || std::exchange(is_done, true) ||
      !find_module(as_pointer(getauxval(AT_ENTRY)), program)) {
    return;
  }
  examine(program, !has_had_threads());
}

}  // namespace

/// gprof's hook. The start-up code of every module calls it if it is defined, after the loader has
/// relocated the module and before its constructors run. Wrapping dlopen would be too late for
/// those, and would change whose run path it searches.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  if (!has_glibc()) return;
  ensure_linked();
  list_opened_modules();
  examine_program();
  dl_find_object found;
  if (!find_module(__builtin_return_address(0), found) || found.dlfo_link_map->l_prev == nullptr) {
    return;
  }
  prepare_for_lookups_by(LoadedModule(found));
  forget_unloaded(found);
  examine(found, true);
}

}  // namespace peakmark::probe

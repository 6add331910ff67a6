#include "probe/patching/entry_points.hpp"

#include <algorithm>

namespace peakmark::probe {
namespace {

using enum EntryPoint::Action;

/// Arrays, since the loader would have to relocate a pointer in every process.
struct Signature {
  char name[24];
  EntryPoint::Action action;
  char parameters[7];  ///< A letter for each: `b` the block, `s` the size, `n` the count.
};

constexpr Signature kJemalloc[] = {
    {"malloc", allocates, "s"},
    {"calloc", allocates, "ns"},
    {"mallocx", allocates, "s-"},
    {"aligned_alloc", allocates, "-s"},
    {"memalign", allocates, "-s"},
    {"valloc", allocates, "s"},
    {"posix_memalign", allocates_into, "b-s"},
    {"realloc", resizes, "bs"},
    {"rallocx", resizes, "bs-"},
    {"xallocx", resizes_in_place, "bs--"},
    {"free", releases, "b"},
    {"free_sized", releases, "b-"},
    {"free_aligned_sized", releases, "b--"},
    {"dallocx", releases, "b-"},
    {"sdallocx", releases, "b--"},
    {"mallctl", manages, "-----"},
};

/// After `mi_`. Each that allocates has twins after `mi_heap_` and `mi_theap_`, with a heap first.
constexpr Signature kMimalloc[] = {
    {"malloc", allocates, "s"},
    {"malloc_small", allocates, "s"},
    {"malloc_aligned", allocates, "s-"},
    {"malloc_aligned_at", allocates, "s--"},
    {"mallocn", allocates, "ns"},
    {"zalloc", allocates, "s"},
    {"zalloc_small", allocates, "s"},
    {"zalloc_aligned", allocates, "s-"},
    {"zalloc_aligned_at", allocates, "s--"},
    {"calloc", allocates, "ns"},
    {"calloc_aligned", allocates, "ns-"},
    {"calloc_aligned_at", allocates, "ns--"},
    {"realloc", resizes, "bs"},
    {"realloc_aligned", resizes, "bs-"},
    {"realloc_aligned_at", resizes, "bs--"},
    {"reallocn", resizes, "bns"},
    {"rezalloc", resizes, "bs"},
    {"rezalloc_aligned", resizes, "bs-"},
    {"recalloc", resizes, "bns"},
    {"recalloc_aligned", resizes, "bns-"},
    {"free", releases, "b"},
    {"free_small", releases, "b"},
    {"free_size", releases, "b-"},
    {"free_aligned", releases, "b-"},
    {"free_size_aligned", releases, "b--"},
};

/// After `duckdb::Allocator::`, mangled. DuckDB inlines jemalloc's fast paths into them.
constexpr Signature kDuckDb[] = {
    {"15DefaultAllocateE", allocates, "-s"},
    {"17DefaultReallocateE", resizes, "-b-s"},
    {"11DefaultFreeE", releases, "-b-"},
};

bool strip(std::string_view& name, std::string_view prefix) {
  const bool has_it = name.starts_with(prefix);
  if (has_it) name.remove_prefix(prefix.size());
  return has_it;
}

std::optional<EntryPoint> look_up(std::span<const Signature> table, std::string_view name,
                                  std::uint8_t leading_parameters = 0) {
  const auto found =
      std::ranges::find_if(table, [name](const Signature& one) { return name == one.name; });
  if (found == table.end() || (leading_parameters != 0 && found->action == releases)) return {};
  const auto place_of = [&](char letter) -> std::uint8_t {
    const std::size_t place = std::string_view(found->parameters).find(letter);
    return place == std::string_view::npos ? EntryPoint::kNone : place + leading_parameters;
  };
  return EntryPoint{found->action, place_of('b'), place_of('s'), place_of('n')};
}

/// Empty, or ended by an underscore: `dmi_free` is no mimalloc's.
std::optional<std::string_view> prefix_before(std::string_view name, std::string_view ending) {
  if (!name.ends_with(ending)) return std::nullopt;
  name.remove_suffix(ending.size());
  return name.empty() || name.ends_with('_') ? std::optional(name) : std::nullopt;
}

}  // namespace

std::optional<EntryPoint> BundledAllocator::entry_point_named(std::string_view name) const {
  if (family == jemalloc) {
    if (owns(name) && name.ends_with("_malloc_default")) return {{.action = refills, .size = 0}};
    if (strip(name, "_ZN6duckdb9Allocator")) {
      name.remove_suffix(name.size() - (name.find('E') + 1));
      return look_up(kDuckDb, name);
    }
    return strip(name, prefix) ? look_up(kJemalloc, name) : std::nullopt;
  }
  if (!strip(name, prefix)) return std::nullopt;
  if (name == "_mi_malloc_generic") return {{.action = refills, .size = 1}};
  if (!strip(name, "mi_")) return std::nullopt;
  const bool takes_heap = strip(name, "heap_") || strip(name, "theap_");
  return look_up(kMimalloc, name, takes_heap ? 1 : 0);
}

bool BundledAllocator::owns(std::string_view name) const {
  if (family == mimalloc) return name.starts_with("mi_") || name.starts_with("_mi_");
  // Rust's build gives the inner functions its prefix, whether or not the public ones have it.
  return name.starts_with("je_") || name.starts_with("_rjem_") ||
         (!prefix.empty() && name.starts_with(prefix));
}

bool may_bundle_allocator(const LoadedModule& module) {
  // CPython's own mimalloc lies behind its allocator domains.
  return module.imports("madvise") && module.imports("pthread_setspecific") &&
         (module.imports("mmap") || module.imports("mmap64")) &&
         module.find("Py_Initialize") == nullptr;
}

BundledAllocators find_allocators(const SymbolFile& file) {
  // Two names that any program with the allocator needs, and that nothing else has together.
  constexpr std::pair<std::string_view, std::string_view> kTelltales[] = {
      {"sdallocx", "mallocx"}, {"mi_malloc_aligned", "mi_free"}};
  BundledAllocators suspects;
  file.for_each_function([&](const NamedFunction& function) {
    for (const auto family : {BundledAllocator::jemalloc, BundledAllocator::mimalloc}) {
      const auto prefix = prefix_before(function.name, kTelltales[family].first);
      // Exported wrappers, such as Arrow's, go first: they need no change to any code.
      if (prefix && (!suspects[family] || !function.is_local)) suspects[family] = {family, *prefix};
    }
  });
  BundledAllocators found;
  if (!suspects[0] && !suspects[1]) return found;
  file.for_each_function([&](const NamedFunction& function) {
    for (const std::optional<BundledAllocator>& one : suspects) {
      if (one && prefix_before(function.name, kTelltales[one->family].second) == one->prefix) {
        found[one->family] = one;
      }
    }
  });
  return found;
}

}  // namespace peakmark::probe

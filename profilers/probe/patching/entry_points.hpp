// Recognises a jemalloc or a mimalloc inside a module, whatever prefix its names were given.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "probe/patching/symbol_file.hpp"

namespace peakmark::probe {

/// What a function of an allocator does, and with which of its parameters. All are words.
struct EntryPoint {
  enum Action : std::uint8_t {
    allocates,
    resizes,
    releases,
    allocates_into,    ///< As posix_memalign.
    resizes_in_place,  ///< As xallocx.
    manages,           ///< It may map pages, but has no block of the program's.
    refills,           ///< The slow path: a call from outside a hook is from an inlined fast one.
  };
  static constexpr std::uint8_t kMostParameters = 5;
  static constexpr std::uint8_t kNone = kMostParameters;

  Action action = manages;
  std::uint8_t block = kNone;
  std::uint8_t size = kNone;
  std::uint8_t count = kNone;  ///< It multiplies the size.
};

struct BundledAllocator {
  enum Family { jemalloc, mimalloc };

  Family family = jemalloc;
  std::string_view prefix;

  [[nodiscard]] std::optional<EntryPoint> entry_point_named(std::string_view name) const;
  /// Whether a function is its own, an inner one too.
  [[nodiscard]] bool owns(std::string_view name) const;
};

/// A module has at most one of each family. The prefixes last as long as the file.
using BundledAllocators = std::array<std::optional<BundledAllocator>, 2>;

/// From its imports alone, which is cheap.
[[nodiscard]] bool may_bundle_allocator(const LoadedModule& module);
[[nodiscard]] BundledAllocators find_allocators(const SymbolFile& file);

}  // namespace peakmark::probe

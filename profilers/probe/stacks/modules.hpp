#pragma once

#include <dlfcn.h>

#include <cstdint>

#include "probe/base/growing_array.hpp"
#include "probe/base/hash_index.hpp"

namespace peakmark::probe {

/// A place in the code that means the same in any process.
struct CodePlace {
  std::uint32_t module = 0;  ///< 0 if it is in none.
  std::uint64_t offset = 0;
};

/// Lists in the record the modules that stacks pass through. The caller holds a lock.
class ModuleList {
 public:
  CodePlace place_of(std::uintptr_t instruction);

  /// If a listed module has been unloaded, forgets which are loaded and returns true.
  bool forget_if_any_unloaded();

 private:
  std::uint32_t add_loaded(const dl_find_object& found, std::uintptr_t instruction);
  std::uint32_t list(const dl_find_object& found);

  HashIndex by_link_map_;
  HashIndex by_identity_;  ///< So that loading a library again and again lists it once.
  GrowingArray<std::uintptr_t> loaded_samples_;  ///< An address in each loaded module.
  std::size_t loaded_count_ = 0;
  std::uint32_t listed_count_ = 0;
};

}  // namespace peakmark::probe

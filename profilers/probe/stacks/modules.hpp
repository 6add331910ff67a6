#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "probe/base/entry_index.hpp"

namespace peakmark::probe {

/// It may use `path` for the result.
std::string_view absolute_path_of(const link_map& module, std::span<char> path);

/// Lists in the record the modules that stacks pass through. The caller holds a lock.
class ModuleList {
 public:
  /// Its module and offset, which mean the same in any process.
  record::Place place_at(std::uintptr_t instruction);

  /// If a listed module has been unloaded, forgets which are loaded and returns true.
  bool forget_if_any_unloaded();

 private:
  std::uint32_t add_loaded(const dl_find_object& found, std::uintptr_t instruction);

  HashIndex by_link_map_;
  /// By path and build id, so that loading a library again and again lists it once.
  EntryIndex<record::Module> listed_;
  GrowingArray<std::uintptr_t> loaded_samples_;  ///< An address in each loaded module.
  std::size_t loaded_count_ = 0;
};

}  // namespace peakmark::probe

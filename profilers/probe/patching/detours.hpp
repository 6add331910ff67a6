#pragma once

#include <span>

#include "probe/patching/symbol_file.hpp"

namespace peakmark::probe {

/// Sends the calls of one of a module's own functions to a hook.
struct Detour {
  NamedFunction function;
  void* hook = nullptr;
  void** next = nullptr;     ///< Gets what the hook calls in its place.
  bool is_imported = false;  ///< The module calls it through its import table.
};

/// Installs all of them, or none. It changes a function's code only if the module does not call it
/// through a table. None of the module's code may have run. `pages` gets the memory that the
/// detours need for as long as the module is loaded.
bool install_detours(const LoadedModule& module, std::span<Detour> detours, AddressRange& pages);

}  // namespace peakmark::probe

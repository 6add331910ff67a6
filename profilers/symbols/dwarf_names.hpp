#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/dwarf_signatures.hpp"
#include "symbols/runtime_frames.hpp"

namespace peakmark {

/// The entry that all the inlined and out-of-line copies of a function refer to.
Dwarf_Die origin_of(Dwarf_Die function);
/// The value of an attribute, or 0.
std::uint64_t number_of(Dwarf_Die entry, unsigned name);

/// Names the functions of one module's debug information, each of them once.
class DwarfNames {
 public:
  struct Entry {
    Function function;
    bool is_from_symbol = false;  ///< So it has its parameters and template arguments.
    std::optional<Signature> types;
  };

  /// For a subprogram or an inlined call. C has no scopes, which saves the search for them.
  const Entry& name_of(Dwarf_Die function, bool has_scopes);

 private:
  /// "outer::inner::", from the namespaces, types and functions around a declaration.
  std::string scope_of(Dwarf_Die declaration);
  const std::vector<Dwarf_Die>& children_of(Dwarf_Die parent);

  DwarfSignatures signatures_;
  // The keys are the entries' places in memory: offsets repeat in a dwz or a .dwo file.
  std::unordered_map<const void*, Entry> entries_;
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace peakmark

#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <unordered_map>

#include "symbols/wrappers.hpp"

namespace peakmark {

/// Reads the types of one module's functions.
class DwarfSignatures {
 public:
  /// For a function's abstract entry. Nothing if its unit describes no types, as with -g1.
  std::optional<Signature> of(Dwarf_Die function);

 private:
  bool has_types(Dwarf_Die function);

  std::unordered_map<const Dwarf_CU*, bool> has_types_;
};

}  // namespace peakmark

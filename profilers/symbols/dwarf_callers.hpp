#pragma once

#include <elfutils/libdw.h>

#include <unordered_map>

#include "symbols/dwarf_package.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/line_table.hpp"

namespace peakmark {

/// Finds how the code calls the functions of one compile unit, whichever of those calls a run made.
class UnitCallers {
 public:
  /// `module` has the code, and is null if it is gone.
  UnitCallers(const UnitFunctions& unit, LineTable& lines, const ElfFile* module)
      : unit_(unit), lines_(lines), module_(module) {}

  /// Counts lines of source, so that inlining and unrolling change nothing.
  bool are_several(Dwarf_Die function);

 private:
  UnitFunctions unit_;
  LineTable& lines_;
  const ElfFile* module_;
  std::unordered_map<const void*, bool> known_;
};

}  // namespace peakmark

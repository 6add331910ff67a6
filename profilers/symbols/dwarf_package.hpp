#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <vector>

#include "symbols/elf_file.hpp"

namespace peakmark {

/// The entry that holds a unit's functions. With -gsplit-dwarf it is in another file.
struct UnitFunctions {
  Dwarf_Die entry;
  Dwarf_Addr range_base = 0;  ///< What libdw leaves out of its range lists.

  /// Calls `visit` with the start and end of each piece of an entry's code.
  template <class Visit>
  void for_each_range(Dwarf_Die code, Visit visit) const {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    const bool is_relative = range_base != 0 && dwarf_hasattr(&code, DW_AT_ranges);
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&code, next, &base, &start, &end)) > 0;) {
      const Dwarf_Addr shift = is_relative && base == 0 ? range_base : 0;
      visit(start + shift, end + shift);
    }
  }
};

/// A .dwp file, in which `dwp` has joined a program's .dwo files. libdw reads one only from version
/// 0.191, so each unit is shown to it as a .dwo file that is made of the package's own bytes.
class DwarfPackage {
 public:
  /// `skeletons` has the rest of the debug information. `package` may be null.
  DwarfPackage(const ElfFile& skeletons, std::unique_ptr<ElfFile> package);

  /// Nothing if the package lacks the unit. It lasts as long as the package.
  std::optional<UnitFunctions> functions_of(Dwarf_Die skeleton, std::uint64_t id);

 private:
  struct Unit {
    std::vector<char> section_names;
    std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, &elf_end};
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf{nullptr, &dwarf_end};
  };

  const ElfFile& skeletons_;
  std::unique_ptr<ElfFile> package_;
  std::vector<Unit> units_;
};

}  // namespace peakmark

#pragma once

#include <span>

#include "symbols/elf_file.hpp"
#include "symbols/function.hpp"
#include "symbols/offset_range.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// Fills in `named.frames`, but for module and offset, where the file's DWARF covers an offset.
/// `symbols` has each offset's function by the symbol table, or null.
void read_dwarf_frames(const ElfFile& file, Offsets offsets,
                       std::span<const Function* const> symbols, NamedAddresses& named);

}  // namespace peakmark

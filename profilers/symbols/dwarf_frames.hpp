#pragma once

#include <span>

#include "symbols/elf_file.hpp"
#include "symbols/runtime_frames.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// Fills in `named.frames`, but for module and offset, where the file's DWARF covers an offset.
/// `symbols` has each offset's function by the symbol table. `module` has the code, and may be
/// null.
void read_dwarf_frames(const ElfFile& file, const ElfFile* module, Offsets offsets,
                       std::span<const Function> symbols, NamedAddresses& named);

}  // namespace peakmark

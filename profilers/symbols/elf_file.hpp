#pragma once

#include <gelf.h>
#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace peakmark {

struct FunctionSymbol {
  const char* name = "";  ///< Mangled; lives as long as its file.
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool is_local = false;
};

/// A mapped ELF file. It may be damaged: what cannot be read counts as absent.
class ElfFile {
 public:
  /// Null if the path is not a readable, regular ELF file.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path);
  /// The symbols that a stripped file keeps in its .gnu_debugdata (MiniDebugInfo), or null.
  [[nodiscard]] std::unique_ptr<ElfFile> open_mini_debug_file() const;
  ~ElfFile() { elf_end(elf_); }

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] mode_t mode() const { return mode_; }
  [[nodiscard]] std::string_view bytes() const;
  /// Raw bytes; empty if there is none.
  [[nodiscard]] std::string_view build_id() const;
  /// Whether the section headers that the file promises are missing, as after a truncation.
  [[nodiscard]] bool is_damaged() const;

  [[nodiscard]] bool has_segment(std::uint32_t type) const;
  [[nodiscard]] bool has_dynamic_entry(std::int64_t tag) const;
  /// Null if it is absent or has no contents in this file.
  [[nodiscard]] Elf_Scn* section(std::string_view name) const;
  /// By the name without its prefix ("info"), since the old kind of compression renames it.
  [[nodiscard]] Elf_Scn* debug_section(std::string_view name) const;
  /// Whether an address is in the few instructions with which a program calls into libc.
  [[nodiscard]] bool is_at_entry(std::uint64_t address) const {
    return header_.e_entry != 0 && address - header_.e_entry < 40 && has_segment(PT_INTERP);
  }
  /// The lowest address of any code.
  [[nodiscard]] std::uint64_t code_start() const;

  /// Before its DWARF is read: libelf takes zstd only from version 0.189, if it was built for it.
  void inflate_sections() const;

  /// The defined functions of the full symbol table, or else of the exported one.
  [[nodiscard]] std::vector<FunctionSymbol> function_symbols() const;

 private:
  ElfFile() = default;

  template <class Predicate>
  Elf_Scn* find_section(Predicate matches) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
  mode_t mode_ = 0;
  Elf* elf_ = nullptr;
  GElf_Ehdr header_{};
  mutable std::deque<std::string> inflated_;  ///< libelf points into these.
};

/// Empty for a null or unreadable section.
std::string_view contents_of(Elf_Scn* section);

}  // namespace peakmark

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "probe/linking/glibc_only.hpp"

namespace peakmark::probe {

using ElfSymbol = ElfW(Sym);
using ElfSegment = ElfW(Phdr);
using ElfRelocation = ElfW(Rela);

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - begin < end - begin;
  }
};

/// Empty for a library whose headers are not in its first page.
std::span<const ElfSegment> segments_of(const dl_find_object& found);

/// The kernel leaves the gaps between the loader's segments free, and other libraries land there.
bool is_in_segment(const void* address, std::uintptr_t bias, std::span<const ElfSegment> segments);

/// An executable or library as the loader mapped it. The probe looks up symbols here because dlsym
/// allocates when it fails, and changes what the program's next dlerror returns.
class LoadedModule {
 public:
  LoadedModule(const char* path, std::uintptr_t bias, std::span<const ElfSegment> segments);
  explicit LoadedModule(const dl_find_object& found)
      : LoadedModule(found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr, segments_of(found)) {
  }

  /// Code that was linked against an older release binds to a superseded version.
  enum class Version { current, superseded, imported };

  /// Its own definition of a name; null if it has none.
  [[nodiscard]] ElfSymbol* find(const char* name, Version version = Version::current) const;
  [[nodiscard]] void* address_of(const char* name) const;
  /// Whether it needs another module's definition of a name.
  [[nodiscard]] bool imports(const char* name) const;

  /// Points its definition of a name elsewhere. The caller has write access to the symbol table.
  void redirect(const char* name, const void* function, Version version = Version::current) const {
    ElfSymbol* const symbol = find(name, version);
    if (symbol == nullptr || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return;
    symbol->st_value = reinterpret_cast<std::uintptr_t>(function) - bias_;
  }

  [[nodiscard]] const char* path() const { return path_; }
  [[nodiscard]] std::string_view file_name() const;
  /// Or another part of glibc, which had some of its functions before 2.34.
  [[nodiscard]] bool is_libc() const;
  /// Whether this code is in it.
  [[nodiscard]] bool is_own() const { return contains(reinterpret_cast<void*>(&segments_of)); }
  [[nodiscard]] bool contains(const void* address) const {
    return range_.contains(address) && is_in_segment(address, bias_, segments_);
  }
  /// With the gaps between its segments.
  [[nodiscard]] AddressRange range() const { return range_; }
  [[nodiscard]] std::span<const ElfSegment> segments() const { return segments_; }
  /// Where an address of its file has been loaded.
  [[nodiscard]] void* at(std::uintptr_t address) const {
    return reinterpret_cast<void*>(bias_ + address);
  }
  /// Null unless all of it is the module's code, and can be read.
  [[nodiscard]] const ElfSegment* code_segment_of(std::span<const std::uint8_t> code) const;

  /// Those that name a symbol, apart from calls through the PLT.
  [[nodiscard]] std::span<const ElfRelocation> data_relocations() const { return relocations_; }
  [[nodiscard]] std::span<const ElfRelocation> call_relocations() const { return calls_; }
  [[nodiscard]] const ElfSymbol& symbol_of(const ElfRelocation& relocation) const {
    return symbols_[ELF64_R_SYM(relocation.r_info)];
  }
  [[nodiscard]] void** slot_of(const ElfRelocation& relocation) const {
    return reinterpret_cast<void**>(bias_ + relocation.r_offset);
  }
  [[nodiscard]] const char* name_of(const ElfSymbol& symbol) const {
    return strings_ + symbol.st_name;
  }

  /// Runs `edit` with the segment that holds an address made writable, if the system allows that.
  template <class Edit>
  bool with_write_access(const void* address, Edit edit) const {
    if (!protect(address, true)) return false;
    edit();
    protect(address, false);
    return true;
  }
  [[nodiscard]] const void* symbol_table() const { return symbols_; }

 private:
  void read_dynamic_section(const ElfW(Dyn) * entry);
  [[nodiscard]] bool is_definition(std::uint32_t index, const char* name, Version version) const;
  [[nodiscard]] std::uint32_t find_by_gnu_hash(const char* name, Version version) const;
  [[nodiscard]] std::uint32_t find_by_search(const char* name, Version version) const;
  bool protect(const void* address, bool is_writable) const;

  const char* path_;
  std::uintptr_t bias_;
  std::span<const ElfSegment> segments_;
  AddressRange range_{.begin = UINTPTR_MAX, .end = 0};
  ElfSymbol* symbols_ = nullptr;
  const char* strings_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* old_hash_ = nullptr;
  const std::uint16_t* versions_ = nullptr;
  std::span<const ElfRelocation> relocations_;
  std::span<const ElfRelocation> calls_;
};

/// Visits the modules in the order in which the loader searches them.
template <class Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        (*static_cast<Visit*>(context))(
            LoadedModule(info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}));
        return 0;
      },
      &visit);
}

/// The first after this library's own, or null. Unlike dlsym, this also finds one in a library that
/// was opened with RTLD_LOCAL.
void* next_definition(const char* name);

}  // namespace peakmark::probe

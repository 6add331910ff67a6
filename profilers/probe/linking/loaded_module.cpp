#include "probe/linking/loaded_module.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "probe/base/system_call.hpp"

namespace peakmark::probe {
namespace {

/// Not strcmp: this is how the probe finds libc's own strcmp.
bool is_same_name(const char* one, const char* other) {
  for (; *one == *other; ++one, ++other) {
    if (*one == '\0') return true;
  }
  return false;
}

}  // namespace

std::span<const ElfSegment> segments_of(const dl_find_object& found) {
  if (found.dlfo_link_map->l_name[0] == '\0') {
    return {reinterpret_cast<const ElfSegment*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  }
  const auto* const start = static_cast<const char*>(found.dlfo_map_start);
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  const bool is_elf = start[0] == ELFMAG0 && start[1] == ELFMAG1 && start[2] == ELFMAG2;
  if (!is_elf || header->e_phoff + header->e_phnum * sizeof(ElfSegment) > page_bytes()) return {};
  return {reinterpret_cast<const ElfSegment*>(start + header->e_phoff), header->e_phnum};
}

bool is_in_segment(const void* address, std::uintptr_t bias, std::span<const ElfSegment> segments) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - bias;
  return std::ranges::any_of(segments, [offset](const ElfSegment& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

void* next_definition(const char* name) {
  void* found = nullptr;
  bool is_past_own = false;
  for_each_module([&](const LoadedModule& module) {
    if (is_past_own && found == nullptr) found = module.address_of(name);
    is_past_own |= module.is_own();
  });
  return found;
}

LoadedModule::LoadedModule(const char* path, std::uintptr_t bias,
                           std::span<const ElfSegment> segments)
    : path_(path), bias_(bias), segments_(segments) {
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    range_.begin = std::min(range_.begin, bias_ + segment.p_vaddr);
    range_.end = std::max(range_.end, bias_ + segment.p_vaddr + segment.p_memsz);
  }
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type != PT_DYNAMIC) continue;
    read_dynamic_section(reinterpret_cast<const ElfW(Dyn)*>(bias_ + segment.p_vaddr));
  }
}

void LoadedModule::read_dynamic_section(const ElfW(Dyn) * entry) {
  const ElfRelocation* relocations = nullptr;
  std::size_t relocation_count = 0;
  std::size_t relative_count = 0;
  const ElfRelocation* calls = nullptr;
  std::size_t call_count = 0;
  for (; entry->d_tag != DT_NULL; ++entry) {
    // The loader adds the bias in place, unless the section is read-only, as the vDSO's is.
    // gVisor's is linked for the top of the address space, so its bias wraps around.
    const std::uintptr_t value = entry->d_un.d_ptr;
    const bool is_biased = range_.contains(reinterpret_cast<void*>(value));
    void* const table = reinterpret_cast<void*>(is_biased ? value : bias_ + value);
    switch (entry->d_tag) {
      case DT_SYMTAB: symbols_ = static_cast<ElfSymbol*>(table); break;
      case DT_STRTAB: strings_ = static_cast<const char*>(table); break;
      case DT_GNU_HASH: gnu_hash_ = static_cast<const std::uint32_t*>(table); break;
      case DT_HASH: old_hash_ = static_cast<const std::uint32_t*>(table); break;
      case DT_VERSYM: versions_ = static_cast<const std::uint16_t*>(table); break;
      case DT_RELA: relocations = static_cast<const ElfRelocation*>(table); break;
      case DT_RELASZ: relocation_count = value / sizeof(ElfRelocation); break;
      case DT_RELACOUNT: relative_count = value; break;
      case DT_JMPREL: calls = static_cast<const ElfRelocation*>(table); break;
      case DT_PLTRELSZ: call_count = value / sizeof(ElfRelocation); break;
      default: break;
    }
  }
  if (relocations != nullptr && relative_count < relocation_count) {
    relocations_ = {relocations + relative_count, relocation_count - relative_count};
  }
  if (calls != nullptr) calls_ = {calls, call_count};
}

std::string_view LoadedModule::file_name() const {
  const char* const slash = std::strrchr(path_, '/');
  return slash == nullptr ? path_ : slash + 1;
}

bool LoadedModule::is_libc() const {
  const std::string_view name = file_name();
  return name.starts_with("libc.so") || name.starts_with("libdl.so") ||
         name.starts_with("libpthread.so") || name.starts_with("ld-linux");
}

bool LoadedModule::is_definition(std::uint32_t index, const char* name, Version version) const {
  constexpr std::uint16_t kHiddenVersion = 0x8000;
  const ElfSymbol& symbol = symbols_[index];
  if (version == Version::imported)
    return symbol.st_shndx == SHN_UNDEF && is_same_name(name_of(symbol), name);
  const bool is_superseded = versions_ != nullptr && (versions_[index] & kHiddenVersion) != 0;
  return symbol.st_shndx != SHN_UNDEF && symbol.st_value != 0 &&
         is_superseded == (version == Version::superseded) && is_same_name(name_of(symbol), name);
}

std::uint32_t LoadedModule::find_by_gnu_hash(const char* name, Version version) const {
  const std::uint32_t bucket_count = gnu_hash_[0];
  const std::uint32_t first_hashed = gnu_hash_[1];
  const std::uint32_t filter_words = gnu_hash_[2];
  const std::uint32_t* const buckets = gnu_hash_ + 4 + filter_words * (sizeof(void*) / 4);
  const std::uint32_t* const chain = buckets + bucket_count;
  if (bucket_count == 0) return 0;

  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter) {
    hash = hash * 33 + static_cast<unsigned char>(*letter);
  }
  for (std::uint32_t index = buckets[hash % bucket_count]; index != 0; ++index) {
    const std::uint32_t link = chain[index - first_hashed];
    if ((link | 1) == (hash | 1) && is_definition(index, name, version)) return index;
    if ((link & 1) != 0) break;
  }
  return 0;
}

std::uint32_t LoadedModule::find_by_search(const char* name, Version version) const {
  const std::uint32_t symbol_count = old_hash_ == nullptr ? 0 : old_hash_[1];
  for (std::uint32_t index = 1; index < symbol_count; ++index) {
    if (is_definition(index, name, version)) return index;
  }
  return 0;
}

ElfSymbol* LoadedModule::find(const char* name, Version version) const {
  const std::uint32_t index =
      gnu_hash_ != nullptr ? find_by_gnu_hash(name, version) : find_by_search(name, version);
  return index == 0 ? nullptr : &symbols_[index];
}

void* LoadedModule::address_of(const char* name) const {
  const ElfSymbol* const symbol = find(name);
  if (symbol == nullptr) return nullptr;
  void* const address = reinterpret_cast<void*>(bias_ + symbol->st_value);
  const bool is_resolver = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
  return is_resolver ? reinterpret_cast<void* (*)()>(address)() : address;
}

bool LoadedModule::imports(const char* name) const {
  // GNU's table has an import only if a program at a fixed address takes the function's address.
  // Those that it leaves out come first.
  if (gnu_hash_ != nullptr && find_by_gnu_hash(name, Version::imported) != 0) return true;
  const std::uint32_t* const table = gnu_hash_ != nullptr ? gnu_hash_ : old_hash_;
  const std::span symbols(symbols_, table == nullptr ? 0 : table[1]);
  return std::ranges::any_of(symbols, [&](const ElfSymbol& symbol) {
    return is_same_name(name_of(symbol), name) && symbol.st_shndx == SHN_UNDEF;
  });
}

const ElfSegment* LoadedModule::code_segment_of(std::span<const std::uint8_t> code) const {
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type != PT_LOAD || (~segment.p_flags & (PF_R | PF_X)) != 0) continue;
    const auto offset = reinterpret_cast<std::uintptr_t>(code.data()) - bias_ - segment.p_vaddr;
    if (offset < segment.p_filesz && code.size() <= segment.p_filesz - offset) return &segment;
  }
  return nullptr;
}

bool LoadedModule::protect(const void* address, bool is_writable) const {
  const std::uintptr_t page_mask = ~(page_bytes() - 1);
  AddressRange pages;
  int usual = PROT_NONE;
  // The header of the part that is made read-only after relocation follows its segment's.
  for (const ElfSegment& segment : segments_) {
    const std::uintptr_t begin = bias_ + segment.p_vaddr;
    const std::uintptr_t end = begin + segment.p_memsz;
    const AddressRange relro{.begin = begin & page_mask, .end = end & page_mask};
    if (segment.p_type == PT_LOAD && AddressRange{begin, end}.contains(address)) {
      pages = {.begin = begin & page_mask, .end = round_up(end, page_bytes())};
      usual = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
              ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    } else if (segment.p_type == PT_GNU_RELRO && relro.contains(address)) {
      pages = relro;
      usual = PROT_READ;
    }
  }
  if (usual == PROT_NONE) return false;
  if ((usual & PROT_WRITE) != 0) return true;
  return system_call(SYS_mprotect, pages.begin, pages.end - pages.begin,
                     is_writable ? usual | PROT_WRITE : usual) == 0;
}

}  // namespace peakmark::probe

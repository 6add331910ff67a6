#include "probe/patching/symbol_file.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "probe/base/files.hpp"

namespace peakmark::probe {
namespace {

using Section = ElfW(Shdr);

template <class T>
bool read_at(long file, std::uint64_t offset, T& value) {
  const long length = system_call(SYS_pread64, file, &value, sizeof value, offset);
  add_to(unreported_read_bytes, std::max(length, 0L));
  return length == sizeof value;
}

/// By its headers and notes, which hold the sizes of its parts and its build id.
bool is_file_of(long file, const ElfW(Ehdr) & header, const LoadedModule& module) {
  if (header.e_phnum != module.segments().size()) return false;
  const auto has = [file](std::uint64_t offset, const void* start, std::size_t bytes) {
    std::array<char, 128> piece{};
    for (std::size_t at = 0; at < bytes; at += piece.size()) {
      const void* const loaded = static_cast<const char*>(start) + at;
      if (!read_at(file, offset + at, piece) ||
          std::memcmp(piece.data(), loaded, std::min(piece.size(), bytes - at)) != 0) {
        return false;
      }
    }
    return true;
  };
  const auto is_same = [&](const ElfSegment& segment) {
    const void* const start = module.at(segment.p_vaddr);
    return segment.p_type != PT_NOTE || !module.contains(start) ||
           has(segment.p_offset, start, segment.p_filesz);
  };
  return has(header.e_phoff, module.segments().data(), module.segments().size_bytes()) &&
         std::ranges::all_of(module.segments(), is_same);
}

}  // namespace

SymbolFile::SymbolFile(const LoadedModule& module) : module_(module) {
  if (module.path()[0] != '\0') {
    open(module.path());
  } else if (!open("/proc/self/exe")) {
    open(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));  // It was started through ld.so.
  }
}

SymbolFile::~SymbolFile() {
  if (!mapping_.empty()) system_call(SYS_munmap, mapping_.data(), mapping_.size());
}

bool SymbolFile::open(const char* path) {
  const long file =
      system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return false;
  ElfW(Ehdr) header{};
  const bool is_right = read_at(file, 0, header) && is_file_of(file, header, module_);
  if (is_right) map_tables(file, header);
  system_call(SYS_close, file);
  return is_right;
}

void SymbolFile::map_tables(long file, const ElfW(Ehdr) & header) {
  const auto section_at = [&](std::size_t index) {
    Section section{};
    return read_at(file, header.e_shoff + index * sizeof section, section) ? section : Section{};
  };
  Section symbols{};
  for (std::size_t index = header.e_shnum; index-- > 0 && symbols.sh_type != SHT_SYMTAB;) {
    const Section section = section_at(index);
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) symbols = section;
  }
  const Section names = section_at(symbols.sh_link);
  // Past the end of the file, a mapping raises SIGBUS.
  const auto is_whole = [file](const Section& section) {
    char last = 0;
    const std::uint64_t end = section.sh_offset + section.sh_size;
    return end > section.sh_offset && read_at(file, end - 1, last);
  };
  if (!is_whole(symbols) || !is_whole(names) || symbols.sh_offset % alignof(ElfSymbol) != 0) return;

  const std::uint64_t begin = std::min(symbols.sh_offset, names.sh_offset) & ~(page_bytes() - 1);
  const std::uint64_t end =
      std::max(symbols.sh_offset + symbols.sh_size, names.sh_offset + names.sh_size);
  const long mapping = system_call(SYS_mmap, 0, end - begin, PROT_READ, MAP_PRIVATE, file, begin);
  if (mapping < 0) return;
  mapping_ = {reinterpret_cast<const char*>(mapping), end - begin};
  symbols_ = {reinterpret_cast<const ElfSymbol*>(&mapping_[symbols.sh_offset - begin]),
              symbols.sh_size / sizeof(ElfSymbol)};
  names_ = mapping_.subspan(names.sh_offset - begin, names.sh_size);
}

NamedFunction SymbolFile::function_at(std::size_t index, std::string_view prefix) const {
  constexpr std::size_t kMostNameBytes = 96;
  // The tables may be tens of MiB, which must not become the program's peak RSS.
  constexpr std::size_t kSymbolsBetweenDrops = 4096;
  if (index % kSymbolsBetweenDrops == 0) {
    system_call(SYS_madvise, mapping_.data(), mapping_.size(), MADV_DONTNEED);
  }
  const ElfSymbol& symbol = symbols_[index];
  if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
      symbol.st_name >= names_.size()) {
    return {};
  }
  const char* const name = &names_[symbol.st_name];
  const std::string_view rest(name, names_.size() - symbol.st_name);
  if (!rest.starts_with(prefix)) return {};
  const std::size_t room = prefix.empty() ? std::min(kMostNameBytes, rest.size()) : rest.size();
  const std::size_t length = strnlen(name, room);
  const std::span code(static_cast<std::uint8_t*>(module_.at(symbol.st_value)), symbol.st_size);
  if (length == room || module_.code_segment_of(code) == nullptr) return {};
  return {
      .name = {name, length}, .code = code, .is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL};
}

}  // namespace peakmark::probe

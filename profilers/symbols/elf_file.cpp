#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <string>

#include "symbols/inflate.hpp"

namespace peakmark {

std::unique_ptr<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  // The path comes from the profiled program, and opening a pipe or a device has effects.
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;

  std::unique_ptr<ElfFile> file(new ElfFile);
  file->path_ = path;
  file->mode_ = status.st_mode;
  file->descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  elf_version(EV_CURRENT);
  file->elf_ = elf_begin(file->descriptor_.get(), ELF_C_READ_MMAP, nullptr);
  if (elf_kind(file->elf_) != ELF_K_ELF || !gelf_getehdr(file->elf_, &file->header_)) {
    return nullptr;
  }
  return file;
}

std::unique_ptr<ElfFile> ElfFile::open_mini_debug_file() const {
  std::unique_ptr<ElfFile> file(new ElfFile);
  std::string& image =
      file->inflated_.emplace_back(inflate_xz(contents_of(section(".gnu_debugdata"))));
  if (image.empty()) return nullptr;
  file->elf_ = elf_memory(image.data(), image.size());
  return gelf_getehdr(file->elf_, &file->header_) ? std::move(file) : nullptr;
}

void ElfFile::inflate_sections() const {
  constexpr std::uint32_t kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
  const std::size_t head_bytes = gelf_fsize(elf_, ELF_T_CHDR, 1, EV_CURRENT);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section));) {
    GElf_Shdr header;
    GElf_Chdr head;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &head)) continue;
    if (head.ch_type != kZstd) {
      elf_compress(section, 0, 0);
      continue;
    }
    std::string& bytes =
        inflated_.emplace_back(inflate_zstd(contents_of(section).substr(head_bytes)));
    if (bytes.size() != head.ch_size) continue;
    Elf_Data* const data = elf_getdata(section, nullptr);
    data->d_buf = bytes.data();
    data->d_size = header.sh_size = bytes.size();
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
  }
}

template <class Predicate>
Elf_Scn* ElfFile::find_section(Predicate matches) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section));) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) && matches(header)) return section;
  }
  return nullptr;
}

std::string_view ElfFile::bytes() const {
  std::size_t size = 0;
  const char* const start = elf_rawfile(elf_, &size);
  return {start, start ? size : 0};
}

std::string_view ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &bytes);
  if (size <= 0) return {};
  return {static_cast<const char*>(bytes), static_cast<std::size_t>(size)};
}

bool ElfFile::is_damaged() const { return header_.e_shoff != 0 && !elf_nextscn(elf_, nullptr); }

bool ElfFile::has_segment(std::uint32_t type) const {
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment); ++index) {
    if (segment.p_type == type) return true;
  }
  return false;
}

bool ElfFile::has_dynamic_entry(std::int64_t tag) const {
  Elf_Data* const entries = elf_getdata(section(".dynamic"), nullptr);
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(entries, index, &entry); ++index) {
    if (entry.d_tag == tag) return true;
  }
  return false;
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return nullptr;
  return find_section([&](const GElf_Shdr& header) {
    const char* const found = elf_strptr(elf_, names, header.sh_name);
    return found && found == name && header.sh_type != SHT_NOBITS;
  });
}

Elf_Scn* ElfFile::debug_section(std::string_view name) const {
  Elf_Scn* const plain = section(std::string(".debug_").append(name));
  return plain ? plain : section(std::string(".zdebug_").append(name));
}

std::uint64_t ElfFile::code_start() const {
  std::uint64_t start = std::numeric_limits<std::uint64_t>::max();
  find_section([&](const GElf_Shdr& header) {
    if (header.sh_flags & SHF_EXECINSTR) start = std::min(start, header.sh_addr);
    return false;
  });
  return start;
}

std::vector<FunctionSymbol> ElfFile::function_symbols() const {
  const auto table_of = [&](std::uint32_t type) {
    return find_section([&](const GElf_Shdr& header) { return header.sh_type == type; });
  };
  Elf_Scn* table = table_of(SHT_SYMTAB);
  if (!table) table = table_of(SHT_DYNSYM);
  GElf_Shdr header;
  if (!gelf_getshdr(table, &header)) return {};

  std::string_view names = contents_of(elf_getscn(elf_, header.sh_link));
  names = names.substr(0, names.rfind('\0') + 1);
  Elf_Data* const entries = elf_getdata(table, nullptr);
  std::vector<FunctionSymbol> symbols;
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(entries, index, &entry); ++index) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC) continue;
    if (entry.st_shndx == SHN_UNDEF || entry.st_name >= names.size()) continue;
    symbols.push_back({.name = &names[entry.st_name],
                       .address = entry.st_value,
                       .size = entry.st_size,
                       .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL});
  }
  return symbols;
}

std::string_view contents_of(Elf_Scn* section) {
  const Elf_Data* const data = elf_getdata(section, nullptr);
  if (!data || !data->d_buf) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

}  // namespace peakmark

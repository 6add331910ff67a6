#include "symbols/dwarf_package.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "parsers/byte_reader.hpp"
#include "symbols/dwarf_names.hpp"

namespace peakmark {
namespace {

/// Contents by name, without ".debug_" and ".dwo".
using Sections = std::map<std::string, std::string_view>;

std::string_view part_of(std::string_view bytes, std::uint64_t start,
                         std::uint64_t size = UINT64_MAX) {
  return bytes.substr(std::min<std::uint64_t>(start, bytes.size()), size);
}

/// A unit's share of each section, by the package's index: that of DWARF 5, or GNU's for DWARF 4.
Sections sections_of_unit(const ElfFile& package, std::uint64_t id) {
  ByteReader index(contents_of(package.debug_section("cu_index")));
  const std::uint64_t version = index.number(4);
  const std::uint64_t row_bytes = 4 * index.number(4);
  const std::uint64_t rows = index.number(4);
  const std::uint64_t slots = index.number(4);
  ByteReader ids(index.take(8 * slots));
  ByteReader rows_of_ids(index.take(4 * slots));
  ByteReader kinds(index.take(row_bytes));
  std::uint64_t row = 0;  // Counted from 1.
  while (row == 0 && !ids.at_end()) {
    const std::uint64_t candidate = rows_of_ids.number(4);
    if (ids.number(8) == id) row = candidate;
  }
  if (row == 0) return {};
  ByteReader starts(part_of(index.rest(), (row - 1) * row_bytes));
  ByteReader sizes(part_of(index.rest(), (rows + row - 1) * row_bytes));

  const std::map<std::uint64_t, std::string> names{
      {1, "info"}, {3, "abbrev"}, {6, "str_offsets"}, {8, version == 5 ? "rnglists" : "macro"}};
  Sections sections{{"str", contents_of(package.debug_section("str.dwo"))}};
  while (!kinds.at_end()) {
    const auto name = names.find(kinds.number(4));
    const std::uint64_t start = starts.number(4);
    const std::uint64_t size = sizes.number(4);
    if (name == names.end()) continue;
    sections[name->second] =
        part_of(contents_of(package.debug_section(name->second + ".dwo")), start, size);
  }
  return sections;
}

void add_section(Elf* elf, std::size_t name, std::uint32_t type, std::string_view contents) {
  Elf_Scn* const section = elf_newscn(elf);
  Elf_Data* const data = elf_newdata(section);
  if (data == nullptr) return;
  data->d_buf = const_cast<char*>(contents.data());
  data->d_size = contents.size();
  GElf_Shdr header{
      .sh_name = static_cast<std::uint32_t>(name), .sh_type = type, .sh_size = contents.size()};
  gelf_update_shdr(section, &header);
}

}  // namespace

DwarfPackage::DwarfPackage(const ElfFile& skeletons, std::unique_ptr<ElfFile> package)
    : skeletons_(skeletons), package_(std::move(package)) {
  if (package_) package_->inflate_sections();
}

std::optional<UnitFunctions> DwarfPackage::functions_of(Dwarf_Die skeleton, std::uint64_t id) {
  Sections sections = package_ ? sections_of_unit(*package_, id) : Sections();
  if (sections.empty()) return std::nullopt;
  // Addresses need the linker, so they stayed with the skeleton.
  sections["addr"] =
      part_of(contents_of(skeletons_.debug_section("addr")),
              number_of(skeleton, DW_AT_addr_base) | number_of(skeleton, DW_AT_GNU_addr_base));
  sections["ranges"] = part_of(contents_of(skeletons_.debug_section("ranges")),
                               number_of(skeleton, DW_AT_GNU_ranges_base));

  Unit& unit = units_.emplace_back();
  unit.elf.reset(elf_clone(package_->handle(), ELF_C_EMPTY));
  GElf_Ehdr header = package_->header();
  if (!gelf_newehdr(unit.elf.get(), header.e_ident[EI_CLASS])) return std::nullopt;
  std::vector<char>& names = unit.section_names = {'\0'};
  for (const auto& [kind, contents] : sections) {
    add_section(unit.elf.get(), names.size(), SHT_PROGBITS, contents);
    const std::string name = ".debug_" + kind + ".dwo";
    names.insert(names.end(), name.c_str(), name.c_str() + name.size() + 1);
  }
  add_section(unit.elf.get(), 0, SHT_STRTAB, {names.data(), names.size()});
  header.e_shstrndx = sections.size() + 1;
  gelf_update_ehdr(unit.elf.get(), &header);

  unit.dwarf.reset(dwarf_begin_elf(unit.elf.get(), DWARF_C_READ, nullptr));
  UnitFunctions functions{};
  Dwarf_CU* first = nullptr;
  const int status = dwarf_get_units(unit.dwarf.get(), nullptr, &first, nullptr, nullptr,
                                     &functions.entry, nullptr);
  if (status != 0 || functions.entry.addr == nullptr) return std::nullopt;
  if (dwarf_lowpc(&skeleton, &functions.range_base) != 0) functions.range_base = 0;
  return functions;
}

}  // namespace peakmark

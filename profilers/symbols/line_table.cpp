#include "symbols/line_table.hpp"

#include <dwarf.h>

#include <filesystem>
#include <limits>
#include <utility>

namespace peakmark {
namespace {

constexpr std::uint64_t kDwarf64Mark = 0xffffffff;

std::string_view string_at(std::string_view section, std::uint64_t start) {
  ByteReader reader(section);
  reader.take(start);
  return reader.text();
}

struct Field {
  std::uint64_t number = 0;
  std::string_view text;
};

Field read_field(ByteReader& header, std::uint64_t form, std::size_t offset_size,
                 const LineSections& sections) {
  switch (form) {
    case DW_FORM_string: return {.text = header.text()};
    case DW_FORM_strp: return {.text = string_at(sections.strings, header.number(offset_size))};
    case DW_FORM_line_strp:
      return {.text = string_at(sections.line_strings, header.number(offset_size))};
    case DW_FORM_udata: return {.number = header.leb128()};
    case DW_FORM_data1: return {.number = header.number(1)};
    case DW_FORM_data2: return {.number = header.number(2)};
    case DW_FORM_data4: return {.number = header.number(4)};
    case DW_FORM_data8: return {.number = header.number(8)};
    case DW_FORM_data16: return {.text = header.take(16)};
    case DW_FORM_block: return {.text = header.take(header.leb128())};
    default: header.fail(); return {};
  }
}

}  // namespace

LineTable::LineTable(const LineSections& sections, std::uint64_t start,
                     std::string_view compile_folder)
    : compile_folder_(compile_folder) {
  ByteReader section(sections.tables);
  section.take(start);
  std::uint64_t length = section.number(4);
  if (length == kDwarf64Mark) {
    offset_size_ = 8;
    length = section.number(8);
  }
  ByteReader table(section.take(length));
  const std::uint64_t version = table.number(2);
  if (version >= 5) table.take(2);  // The sizes of an address and of a segment.

  ByteReader header(table.take(table.number(offset_size_)));
  instruction_size_ = header.byte();
  header.take(version >= 4 ? 2 : 1);  // Operations in an instruction, and the default is_stmt.
  line_base_ = header.byte();
  if (line_base_ > 127) line_base_ -= 256;
  line_range_ = header.byte();
  first_special_opcode_ = header.byte();
  operand_counts_ = header.take(first_special_opcode_ - 1);
  if (version >= 5) {
    folders_ = read_entries(header, sections);
    files_ = read_entries(header, sections);
    // It is the first folder, and if relative it must not be joined to itself.
    if (!folders_.empty()) compile_folder_ = std::exchange(folders_[0].name, "");
  } else {
    read_old_entries(header);
  }

  is_damaged_ = header.has_failed() || version < 2 || version > 5 || line_range_ == 0;
  if (is_damaged_) {
    files_.clear();
  } else {
    program_ = table.take(table.size());
  }
}

void LineTable::read_old_entries(ByteReader& header) {
  // Both lists count from 1.
  folders_.emplace_back();
  files_.emplace_back();
  for (std::string_view name; !(name = header.text()).empty();) folders_.push_back({name});
  for (std::string_view name; !(name = header.text()).empty();) {
    files_.push_back({name, header.leb128()});
    header.leb128();  // The file's time,
    header.leb128();  // and its size.
  }
}

std::vector<LineTable::Entry> LineTable::read_entries(ByteReader& header,
                                                      const LineSections& sections) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> columns(header.byte());
  for (auto& [meaning, form] : columns) {
    meaning = header.leb128();
    form = header.leb128();
  }
  const std::uint64_t count = header.leb128();
  if (count > header.size()) header.fail();
  std::vector<Entry> entries;
  while (entries.size() < count && !header.has_failed()) {
    Entry& entry = entries.emplace_back();
    for (const auto& [meaning, form] : columns) {
      const Field field = read_field(header, form, offset_size_, sections);
      if (meaning == DW_LNCT_path) entry.name = field.text;
      if (meaning == DW_LNCT_directory_index) entry.folder = field.number;
    }
  }
  return entries;
}

inline LineTable::Step LineTable::run_instruction(ByteReader& program, Row& row) const {
  const unsigned opcode = program.byte();
  if (opcode >= first_special_opcode_) {
    const unsigned both = opcode - first_special_opcode_;
    row.address += both / line_range_ * instruction_size_;
    row.line += line_base_ + static_cast<int>(both % line_range_);
    return Step::row;
  }
  switch (opcode) {
    case 0: {
      ByteReader extended(program.take(program.leb128()));
      const unsigned kind = extended.byte();
      if (kind == DW_LNE_end_sequence) return Step::last_row;
      if (kind == DW_LNE_set_address) row.address = extended.number(extended.size());
      break;
    }
    case DW_LNS_copy: return Step::row;
    case DW_LNS_advance_pc: row.address += program.leb128() * instruction_size_; break;
    case DW_LNS_advance_line: row.line += program.leb128(true); break;
    case DW_LNS_set_file: row.file = program.leb128(); break;
    case DW_LNS_const_add_pc:
      row.address += (255 - first_special_opcode_) / line_range_ * instruction_size_;
      break;
    case DW_LNS_fixed_advance_pc: row.address += program.number(2); break;
    default:
      for (auto left = static_cast<std::uint8_t>(operand_counts_[opcode - 1]); left > 0; --left) {
        program.leb128();
      }
  }
  return Step::no_row;
}

std::vector<SourceLine> LineTable::lines_at(Offsets offsets, std::uint64_t code_start) {
  std::vector<SourceLine> lines(offsets.size());
  std::size_t left = offsets.size();
  ByteReader program(program_);
  Row row;
  Row previous;
  bool starts_sequence = true;
  std::size_t next = 0;  // The first offset at or after the previous row.
  while (left > 0 && !program.at_end()) {
    const Step step = run_instruction(program, row);
    if (step == Step::no_row) continue;
    if (starts_sequence) {
      next = row.address < code_start
                 ? offsets.size()
                 : std::ranges::lower_bound(offsets, row.address) - offsets.begin();
    }
    // A row holds until the next one, and addresses only rise within a sequence.
    for (; next < offsets.size() && offsets[next] < row.address; ++next) {
      if (lines[next].has_file) continue;
      const bool fits = previous.line <= std::numeric_limits<int>::max();
      lines[next] = {previous.file, fits ? static_cast<int>(previous.line) : 0, true};
      --left;
    }
    previous = row;
    starts_sequence = step == Step::last_row;
    if (starts_sequence) row = {};
  }
  is_damaged_ |= program.has_failed();
  return lines;
}

const std::string& LineTable::path_of(std::uint64_t file) {
  static const std::string kUnknown;
  if (file >= files_.size() || files_[file].name.empty()) return kUnknown;
  Entry& entry = files_[file];
  if (entry.path.empty() && entry.folder < folders_.size()) {
    // An absolute part replaces what comes before it.
    const auto folder = std::filesystem::path(compile_folder_) / folders_[entry.folder].name;
    entry.path = (folder / entry.name).lexically_normal();
  }
  return entry.path;
}

}  // namespace peakmark

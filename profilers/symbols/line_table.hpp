#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/byte_reader.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// The inflated contents of .debug_line, .debug_line_str and .debug_str.
struct LineSections {
  std::string_view tables;
  std::string_view line_strings;
  std::string_view strings;
};

struct SourceLine {
  std::uint64_t file = 0;  ///< An index for LineTable::path_of.
  int line = 0;            ///< 0 when unknown.
  bool has_file = false;
};

/// One compile unit's line table, of DWARF 2 to 5.
///
/// libdw stores and sorts every row, even to give only the file names, which is most of the cost
/// of naming. It also mixes the rows of discarded functions with real ones. This stores no row.
class LineTable {
 public:
  LineTable(const LineSections& sections, std::uint64_t start, std::string_view compile_folder);

  /// One for each offset. Code that starts below `code_start` was discarded by the linker.
  std::vector<SourceLine> lines_at(Offsets offsets, std::uint64_t code_start);
  /// Empty for an index that the table lacks.
  const std::string& path_of(std::uint64_t file);
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }

 private:
  struct Entry {
    std::string_view name;
    std::uint64_t folder = 0;
    std::string path;  ///< Made when first asked for.
  };
  struct Row {
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint64_t line = 1;
  };
  enum class Step { no_row, row, last_row };

  void read_old_entries(ByteReader& header);
  std::vector<Entry> read_entries(ByteReader& header, const LineSections& sections) const;
  Step run_instruction(ByteReader& program, Row& row) const;

  std::string_view compile_folder_;
  std::size_t offset_size_ = 4;
  std::uint64_t instruction_size_ = 1;
  int line_base_ = 0;
  unsigned line_range_ = 1;
  unsigned first_special_opcode_ = 1;
  std::string_view operand_counts_;
  std::vector<Entry> folders_;
  std::vector<Entry> files_;
  std::string_view program_;
  bool is_damaged_ = false;
};

}  // namespace peakmark

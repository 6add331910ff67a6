#include "symbols/dwarf_frames.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <memory>

#include "symbols/debug_files.hpp"
#include "symbols/dwarf_callers.hpp"
#include "symbols/dwarf_names.hpp"
#include "symbols/dwarf_package.hpp"
#include "symbols/line_table.hpp"

namespace peakmark {
namespace {

using DwarfHandle = std::unique_ptr<Dwarf, decltype(&dwarf_end)>;

DwarfHandle open_dwarf(const ElfFile* file) {
  if (file) file->inflate_sections();
  return {file ? dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr) : nullptr, &dwarf_end};
}

/// Calls `visit` with the index of each offset that is in the code of one of a unit's entries.
template <class Visit>
void for_each_offset_of(const UnitFunctions& unit, Dwarf_Die entry, Offsets offsets,
                        std::uint64_t code_start, Visit visit) {
  unit.for_each_range(entry, [&](Dwarf_Addr start, Dwarf_Addr end) {
    // The linker moves discarded functions to address 0, from where they overlap real ones.
    if (start >= code_start) for_each_offset_in(offsets, start, end, visit);
  });
}

/// Finds the function, and the calls inlined into it, at each offset of one compile unit.
class FunctionSearch {
 public:
  FunctionSearch(const UnitFunctions& unit, Offsets offsets, std::uint64_t code_start)
      : unit_(unit),
        offsets_(offsets),
        code_start_(code_start),
        chains_(offsets.size()),
        left_(offsets.size()) {
    search_scope(unit.entry, 0);
    // Most of a unit describes types, and few functions are defined inside one: lambdas are.
    looks_everywhere_ = true;
    search_scope(unit.entry, 0);
  }

  /// Outermost first; empty if no function holds the offset.
  [[nodiscard]] const std::vector<Dwarf_Die>& chain(std::size_t index) const {
    return chains_[index];
  }

 private:
  /// Keeps a damaged file from exhausting the stack.
  static constexpr int kDeepest = 1000;

  void search_scope(Dwarf_Die scope, int depth) {
    Dwarf_Die child;
    if (depth > kDeepest || dwarf_child(&scope, &child) != 0) return;
    do {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_subprogram && claim(child, nullptr)) search_calls(child, child, depth);
      if (looks_everywhere_ || tag == DW_TAG_namespace || tag == DW_TAG_module) {
        search_scope(child, depth + 1);
      }
    } while (left_ > 0 && dwarf_siblingof(&child, &child) == 0);
  }

  void search_calls(Dwarf_Die block, Dwarf_Die caller, int depth) {
    Dwarf_Die child;
    if (depth > kDeepest || dwarf_child(&block, &child) != 0) return;
    do {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_inlined_subroutine) {
        if (claim(child, caller.addr)) search_calls(child, child, depth + 1);
      } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block) {
        search_calls(child, caller, depth + 1);
      }
    } while (dwarf_siblingof(&child, &child) == 0);
  }

  /// Adds a function to the chains that end in its caller, at the offsets that it holds.
  bool claim(Dwarf_Die function, const void* caller) {
    bool holds_any = false;
    for_each_offset_of(unit_, function, offsets_, code_start_, [&](std::size_t index) {
      std::vector<Dwarf_Die>& chain = chains_[index];
      if ((chain.empty() ? nullptr : chain.back().addr) != caller) return;
      left_ -= chain.empty();
      chain.push_back(function);
      holds_any = true;
    });
    return holds_any;
  }

  UnitFunctions unit_;
  Offsets offsets_;
  std::uint64_t code_start_;
  std::vector<std::vector<Dwarf_Die>> chains_;
  std::size_t left_;
  bool looks_everywhere_ = false;
};

/// With -gsplit-dwarf, a unit keeps only its lines, and a .dwp or .dwo file has its functions.
std::optional<UnitFunctions> functions_of(Dwarf_Die unit, DwarfPackage& package) {
  std::uint8_t type = 0;
  std::uint64_t id = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, &id, nullptr, nullptr);
  if (type != DW_UT_skeleton) return UnitFunctions{unit};
  if (const auto packed = package.functions_of(unit, id)) return packed;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return split.addr ? std::optional(UnitFunctions{split}) : std::nullopt;
}

bool has_scopes(Dwarf_Die unit) {
  const int language = dwarf_srclang(&unit);
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11;
}

/// The sections as libdw left them: it inflates them in place.
LineSections line_sections_of(const ElfFile& file) {
  if (file.header().e_ident[EI_DATA] != ELFDATA2LSB) return {};
  return {.tables = contents_of(file.debug_section("line")),
          .line_strings = contents_of(file.debug_section("line_str")),
          .strings = contents_of(file.debug_section("str"))};
}

LineTable line_table_of(Dwarf_Die unit, const LineSections& sections) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  Dwarf_Word start = sections.tables.size();
  dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &start);
  return {sections, start, folder ? folder : ""};
}

Frame frame_at(const Function& function, const std::optional<Signature>& types, SourceLine place,
               LineTable& table, bool is_inlined) {
  Frame frame{.function = function.name, .is_inlined = is_inlined};
  if (place.has_file) frame.file = table.path_of(place.file);
  frame.is_runtime = function.is_runtime(frame.file, is_inlined, types);
  if (!frame.file.empty()) frame.line = place.line;
  if (frame.line == 0) {
    // Line 0 marks code merged from several lines, and its file is only left from an earlier row.
    frame.file.clear();
    frame.is_runtime |= function.is_runtime("", is_inlined, types);
  }
  return frame;
}

std::vector<Frame> frames_of(const std::vector<Dwarf_Die>& chain, const Function& symbol,
                             SourceLine place, LineTable& table, DwarfNames& names,
                             UnitCallers& callers, bool is_scoped) {
  if (chain.empty()) return {frame_at(symbol, {}, place, table, false)};
  const auto types_of = [&](Dwarf_Die function) {
    std::optional<Signature> types = names.name_of(function, is_scoped).types;
    if (types && types->is_like_malloc())
      types->has_several_callers = callers.are_several(function);
    return types;
  };
  std::vector<Frame> frames;
  frames.reserve(chain.size());
  for (std::size_t depth = chain.size() - 1; depth > 0; --depth) {
    Dwarf_Die call = chain[depth];
    const DwarfNames::Entry& inlined = names.name_of(call, is_scoped);
    frames.push_back(frame_at(inlined.function, types_of(call), place, table, true));
    const int line = static_cast<int>(number_of(call, DW_AT_call_line));
    place = {.file = number_of(call, DW_AT_call_file),
             .line = std::max(line, 0),
             .has_file = dwarf_hasattr(&call, DW_AT_call_file) != 0};
  }
  const DwarfNames::Entry& outermost = names.name_of(chain[0], is_scoped);
  const bool symbol_says_more = !symbol.name.empty() && !outermost.is_from_symbol &&
                                (is_scoped || outermost.function.name.empty());
  frames.push_back(frame_at(symbol_says_more ? symbol : outermost.function, types_of(chain[0]),
                            place, table, false));
  return frames;
}

}  // namespace

void read_dwarf_frames(const ElfFile& file, const ElfFile* module, Offsets offsets,
                       std::span<const Function> symbols, NamedAddresses& named) {
  const auto warn = [&](std::string_view problem) {
    named.warnings.push_back("The debug information in " + file.path().string() + " " +
                             std::string(problem) + ", so some frames have no file and line.");
  };
  const std::unique_ptr<ElfFile> shared_file = find_shared_debug_file(file);
  const DwarfHandle shared = open_dwarf(shared_file.get());
  // Left to itself, libdw would take any file of the right name.
  if (!shared && file.section(".gnu_debugaltlink")) return warn("needs a dwz file that is missing");
  const DwarfHandle dwarf = open_dwarf(&file);
  if (!dwarf) return warn("cannot be read");
  if (shared) dwarf_setalt(dwarf.get(), shared.get());

  const std::uint64_t code_start = file.code_start();
  const LineSections line_sections = line_sections_of(file);
  bool has_damaged_lines = false;
  bool lacks_split_units = false;
  DwarfPackage package(file, find_package(module ? *module : file));
  DwarfNames names;
  std::vector<bool> is_taken(offsets.size());
  std::size_t left = offsets.size();
  Dwarf_CU* cursor = nullptr;
  Dwarf_Die unit;
  int status = 0;
  // Each unit is asked for its ranges, because .debug_aranges may lack some units or all.
  while (left > 0 && (status = dwarf_get_units(dwarf.get(), cursor, &cursor, nullptr, nullptr,
                                               &unit, nullptr)) == 0) {
    if (!unit.addr) continue;
    // Every unit that used an inline function claims it, but the linker kept the first copy.
    std::vector<std::size_t> indices;
    for_each_offset_of({unit}, unit, offsets, code_start, [&](std::size_t index) {
      if (!is_taken[index]) indices.push_back(index);
      is_taken[index] = true;
    });
    if (indices.empty()) continue;
    left -= indices.size();
    std::ranges::sort(indices);
    std::vector<std::uint64_t> held;
    held.reserve(indices.size());
    for (const std::size_t index : indices) held.push_back(offsets[index]);

    LineTable table = line_table_of(unit, line_sections);
    const std::vector<SourceLine> lines = table.lines_at(held, code_start);
    has_damaged_lines |= table.is_damaged();
    const std::optional<UnitFunctions> found = functions_of(unit, package);
    lacks_split_units |= !found;
    const UnitFunctions functions = found.value_or(UnitFunctions{unit});
    const FunctionSearch search(functions, held, code_start);
    const bool is_scoped = has_scopes(functions.entry);
    UnitCallers callers(functions, table, module);
    for (std::size_t at = 0; at < indices.size(); ++at) {
      named.frames[indices[at]] = frames_of(search.chain(at), symbols[indices[at]], lines[at],
                                            table, names, callers, is_scoped);
    }
  }
  if (status < 0 || has_damaged_lines) warn("is damaged");
  if (lacks_split_units) {
    warn("needs .dwo files, or a .dwp file of the same build beside the program, that are missing");
  }
}

}  // namespace peakmark

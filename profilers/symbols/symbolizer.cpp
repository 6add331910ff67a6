#include "symbols/symbolizer.hpp"

#include <cstring>
#include <tuple>

#include "symbols/debug_files.hpp"
#include "symbols/dwarf_frames.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/installed_files.hpp"
#include "symbols/runtime_frames.hpp"

namespace peakmark {
namespace {

/// Lower is better: the tightest symbol and then, among aliases, the name that people write.
auto rank_of(const FunctionSymbol& symbol) {
  return std::tuple(symbol.size, symbol.is_local, std::strspn(symbol.name, "_"),
                    std::strlen(symbol.name));
}

/// The function at each offset, by a symbol table. It has no name where no symbol covers one.
std::vector<Function> functions_at(Offsets offsets, const ElfFile* file) {
  std::vector<Function> functions(offsets.size());
  if (!file) return functions;
  std::vector<FunctionSymbol> symbols = file->function_symbols();
  // It has only the symbols that are not exported.
  const std::unique_ptr<ElfFile> mini = file->open_mini_debug_file();
  if (mini) std::ranges::copy(mini->function_symbols(), std::back_inserter(symbols));
  std::vector<const FunctionSymbol*> best(offsets.size());
  for (const FunctionSymbol& symbol : symbols) {
    for_each_offset_in(offsets, symbol.address, symbol.address + symbol.size, [&](auto index) {
      if (!best[index] || rank_of(symbol) < rank_of(*best[index])) best[index] = &symbol;
    });
  }
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    if (!best[index]) continue;
    // Demangling is slow, and the offsets in one function are neighbours.
    const bool is_repeat = index > 0 && best[index] == best[index - 1];
    functions[index] =
        is_repeat ? functions[index - 1] : Function(demangle(best[index]->name), best[index]->name);
  }
  return functions;
}

/// Why the file on disk cannot name the module's addresses; empty if it can.
std::string_view problem_with(const ElfFile* file, const ModuleFile& module) {
  if (!file) return "is gone or unreadable";
  if (file->is_damaged()) return "is damaged";
  if (!module.build_id.empty() && file->build_id() != module.build_id) {
    return "was replaced after the program loaded it";
  }
  return {};
}

/// If so, code with no debug information was built by someone else, and linked in from an archive.
bool has_lines_for_main(const ElfFile& debug_file) {
  for (const FunctionSymbol& symbol : debug_file.function_symbols()) {
    if (symbol.name != std::string_view("main")) continue;
    NamedAddresses named{.frames = std::vector<std::vector<Frame>>(1)};
    read_dwarf_frames(debug_file, nullptr, {&symbol.address, 1}, std::vector<Function>(1), named);
    return !named.frames[0].empty();
  }
  return false;
}

}  // namespace

NamedAddresses name_addresses(const ModuleFile& module, Offsets offsets) {
  NamedAddresses named{.frames = std::vector<std::vector<Frame>>(offsets.size())};
  if (offsets.empty()) return named;

  std::unique_ptr<ElfFile> file = ElfFile::open(module.path);
  const std::string_view problem = problem_with(file.get(), module);
  if (!problem.empty()) file.reset();
  std::unique_ptr<ElfFile> separate;
  if (!file || !file->debug_section("info")) {
    separate = find_by_build_id(file ? file->build_id() : module.build_id);
    if (!separate && file) separate = find_by_debug_link(*file);
  }
  const bool is_runtime = is_runtime_module(module.path);
  // The kernel's vDSO and generated code never had a file.
  const bool had_file = !module.path.empty() && (!is_runtime || module.path.starts_with('/'));
  if (!file && !separate && had_file) {
    named.warnings.push_back(module.path + " " + std::string(problem) +
                             ", so its frames have only an offset.");
  }

  const bool separate_has_symbols = separate && separate->section(".symtab");
  const std::vector<Function> symbols =
      functions_at(offsets, separate_has_symbols ? separate.get() : file.get());
  // Runtime frames are never blamed, and libc's compressed DWARF takes longer than a short run.
  const ElfFile* const debug_file = separate ? separate.get() : file.get();
  const bool has_dwarf = !is_runtime && debug_file && debug_file->debug_section("info");
  if (has_dwarf) read_dwarf_frames(*debug_file, file.get(), offsets, symbols, named);
  std::optional<bool> is_rest_linked_in;

  LibraryCode library_code(module.path);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    std::vector<Frame>& frames = named.frames[index];
    if (frames.empty()) {
      const Function& symbol = symbols[index];
      frames.push_back({.function = symbol.name, .is_runtime = symbol.is_runtime("", false)});
      if (has_dwarf && !frames[0].is_runtime) {
        if (!is_rest_linked_in) is_rest_linked_in = has_lines_for_main(*debug_file);
        frames[0].is_library = *is_rest_linked_in;
      }
    }
    for (Frame& frame : frames) {
      frame.module = module.path;
      frame.offset = offsets[index];
      frame.is_runtime |= is_runtime;
      // A stripped program's _start has no name, and is in every stack of its first thread.
      frame.is_runtime |= frame.function.empty() && file && file->is_at_entry(frame.offset);
      frame.is_library = !frame.is_runtime && (frame.is_library || library_code.holds(frame.file));
    }
  }
  return named;
}

}  // namespace peakmark

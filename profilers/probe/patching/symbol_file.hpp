#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

struct NamedFunction {
  std::string_view name;  ///< Ended by a zero byte. It lives as long as its SymbolFile.
  std::span<std::uint8_t> code;
  bool is_local = false;
};

/// The functions that a loaded module's file names: all, or only the exported ones if it is
/// stripped. It has none if the file cannot be read, or is no longer the one that was loaded.
class SymbolFile {
 public:
  explicit SymbolFile(const LoadedModule& module);
  ~SymbolFile();
  SymbolFile(const SymbolFile&) = delete;
  SymbolFile& operator=(const SymbolFile&) = delete;

  /// Those whose names start with `prefix`. With none it leaves out long names, which are most of
  /// them and none of an allocator's.
  template <class Visit>
  void for_each_function(Visit visit, std::string_view prefix = {}) const {
    for (std::size_t index = 0; index < symbols_.size(); ++index) {
      if (const NamedFunction function = function_at(index, prefix); !function.name.empty()) {
        visit(function);
      }
    }
  }

 private:
  bool open(const char* path);
  void map_tables(long file, const ElfW(Ehdr) & header);
  [[nodiscard]] NamedFunction function_at(std::size_t index, std::string_view prefix) const;

  const LoadedModule& module_;
  std::span<const char> mapping_;
  std::span<const ElfSymbol> symbols_;
  std::span<const char> names_;
};

}  // namespace peakmark::probe

#pragma once

#include <cstdint>

#include "probe/base/entry_index.hpp"

namespace peakmark::probe {

/// One frame's function and line.
struct PythonLine {
  enum Owner : std::uint32_t { library, user, imports, nobody };

  std::uint32_t function : 30;  ///< Its number in the record; 0 if that is full.
  Owner owner : 2;
  std::uint32_t line;

  [[nodiscard]] record::Place place() const {
    return {.offset = line, .module = record::kPythonFrame | function};
  }
};

/// What tells a code object from others. Its address does not: that is used again when it is freed.
std::uint64_t fingerprint_of(std::uintptr_t code);

/// Lists in the record the Python functions that stacks pass through, so that they outlive the
/// interpreter's own objects.
class PythonFunctions {
 public:
  /// `is_command` says that only the code of `python -c` has called it.
  PythonLine line_at(std::uintptr_t code, std::uint64_t fingerprint, std::int64_t instruction,
                     bool is_command);

 private:
  PythonLine describe(std::uintptr_t code, std::int64_t instruction, bool is_command);

  HashIndex numbers_;
  GrowingArray<std::uint64_t> lines_;
  std::uint32_t count_ = 0;
  Lock lock_;
  EntryIndex<record::PythonFunction> listed_;
};

}  // namespace peakmark::probe

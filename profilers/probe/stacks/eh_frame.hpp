#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parsers/byte_reader.hpp"
#include "probe/stacks/unwind_rule.hpp"

namespace peakmark::probe {

/// One function's entry in .eh_frame (an FDE), with what it shares with others (its CIE).
struct FunctionUnwindInfo {
  std::uintptr_t start = 0;
  std::uint64_t code_alignment = 1;
  std::uint64_t data_alignment = 1;  ///< In two's complement, so that products wrap around.
  std::uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  std::string_view initial_instructions;
  std::string_view instructions;
};

std::optional<FunctionUnwindInfo> find_unwind_info(const UnwindTables& tables,
                                                   std::uintptr_t instruction);

/// A value in a DW_EH_PE encoding: absolute, or relative to its own place.
std::uint64_t read_pointer(ByteReader& reader, std::uint8_t encoding);

}  // namespace peakmark::probe

#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace peakmark::probe {

/// One function's entry in .eh_frame (an FDE), with what it shares with others (its CIE).
struct FunctionUnwindInfo {
  std::uintptr_t start = 0;
  std::uint64_t code_alignment = 1;
  std::int64_t data_alignment = 1;
  std::uint8_t pointer_encoding = 0;
  bool is_signal_frame = false;
  std::span<const std::uint8_t> initial_instructions;
  std::span<const std::uint8_t> instructions;
};

std::optional<FunctionUnwindInfo> find_unwind_info(std::uintptr_t instruction);

}  // namespace peakmark::probe

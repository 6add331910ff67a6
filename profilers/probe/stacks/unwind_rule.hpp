#pragma once

#include <cstdint>
#include <string_view>

namespace peakmark::probe {

/// How to get from a frame to its caller on x86-64, in 31 bits. The frame's base (DWARF's CFA) is
/// the stack pointer before the call, so the return address is just below it.
class UnwindRule {
 public:
  enum Kind : std::uint32_t {
    kUnknown,    ///< No unwind table covers the address, or it says something unsupported.
    kOutermost,  ///< The start of a thread.
    kSignal,     ///< The kernel's signal frame.
    kRealigned,  ///< The base is stored `base_offset` below rbp, and the caller's rbp at rbp.
    kFromSp,     ///< The base is rsp + `base_offset`.
    kFromBp,     ///< The base is rbp + `base_offset`.
  };

  static constexpr unsigned kBits = 31;
  static constexpr std::uint32_t kMostBaseOffset = (1U << 23) - 8;
  static constexpr std::uint32_t kMostSavedBpWords = 255;

  UnwindRule() = default;
  constexpr explicit UnwindRule(std::uint32_t bits) : bits_(bits) {}
  /// The offset is a multiple of 8.
  constexpr UnwindRule(Kind kind, std::uint32_t base_offset, std::uint32_t saved_bp_words)
      : bits_(kind | base_offset | saved_bp_words << 23) {}

  [[nodiscard]] constexpr std::uint32_t bits() const { return bits_; }
  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
  [[nodiscard]] constexpr std::uint32_t base_offset() const { return bits_ & kMostBaseOffset; }
  /// How far below the base the caller's rbp was saved; 0 if the frame leaves rbp alone.
  [[nodiscard]] constexpr std::uint32_t saved_bp_words() const { return (bits_ >> 23) & 255; }

 private:
  std::uint32_t bits_;
};

struct UnwindTables {
  std::string_view module;  ///< All of it, as mapped. A damaged table must not lead out of it.
  std::uintptr_t header;    ///< The address of .eh_frame_hdr.
};

/// Reads the rule for the instruction at an address from its module's .eh_frame. It takes no lock
/// and does not allocate, unlike the stock unwinders, which can deadlock inside malloc.
UnwindRule read_unwind_rule(const UnwindTables& tables, std::uintptr_t instruction);

}  // namespace peakmark::probe

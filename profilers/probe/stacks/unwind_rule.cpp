#include "probe/stacks/unwind_rule.hpp"

#include <dwarf.h>

#include <array>

#include "probe/stacks/eh_frame.hpp"

namespace peakmark::probe {
namespace {

constexpr std::uint64_t kBpRegister = 6;
constexpr std::uint64_t kSpRegister = 7;
constexpr std::uint64_t kReturnRegister = 16;
constexpr std::string_view kAtBp("\x76\0", 2);  // DW_OP_breg6, with an offset of 0.

/// Offsets here are in two's complement, so that those of a damaged table only wrap around.
struct Saved {
  enum class Place : std::uint8_t { unchanged, undefined, from_base, at_bp, elsewhere };
  Place place = Place::unchanged;
  std::uint64_t offset = 0;
};
using Place = Saved::Place;

/// One row of the unwind table, for the only registers that finding the caller needs.
struct Row {
  static constexpr std::uint64_t kStoredNearBp = 100;
  static constexpr std::uint64_t kOtherExpression = 101;
  std::uint64_t base_register = kSpRegister;
  std::uint64_t base_offset = 0;
  Saved bp;
  Saved return_address;
};

/// Runs a function's call frame instructions up to an address.
class RowFinder {
 public:
  RowFinder(const FunctionUnwindInfo& info, std::uintptr_t instruction)
      : info_(info), instruction_(instruction), location_(info.start) {}

  std::optional<Row> find() {
    if (!run(info_.initial_instructions)) return std::nullopt;
    initial_ = row_;
    if (!run(info_.instructions)) return std::nullopt;
    return row_;
  }

 private:
  bool run(std::string_view instructions) {
    reader_ = ByteReader(instructions);
    while (!reader_.at_end() && location_ <= instruction_) {
      if (!step(reader_.byte())) return false;
    }
    return !reader_.has_failed();
  }

  bool step(std::uint8_t code) {
    const std::uint8_t operand = code & 0x3f;  // Only the three highest operations have one.
    switch (code >= DW_CFA_advance_loc ? code & 0xc0 : code) {
      case DW_CFA_nop: break;
      case DW_CFA_GNU_args_size: number(); break;
      case DW_CFA_set_loc: location_ = read_pointer(reader_, info_.pointer_encoding); break;
      case DW_CFA_advance_loc: advance(operand); break;
      case DW_CFA_advance_loc1: advance(reader_.byte()); break;
      case DW_CFA_advance_loc2: advance(reader_.number(2)); break;
      case DW_CFA_advance_loc4: advance(reader_.number(4)); break;
      case DW_CFA_offset: save_from_base(operand, number()); break;
      case DW_CFA_restore: restore(operand); break;
      case DW_CFA_restore_extended: restore(number()); break;
      case DW_CFA_remember_state:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = row_;
        break;
      case DW_CFA_restore_state:
        if (depth_ == 0) return false;
        row_ = remembered_[--depth_];
        break;
      case DW_CFA_def_cfa:
        row_.base_register = number();
        row_.base_offset = number();
        break;
      case DW_CFA_def_cfa_sf:
        row_.base_register = number();
        row_.base_offset = signed_number() * info_.data_alignment;
        break;
      case DW_CFA_def_cfa_register: row_.base_register = number(); break;
      case DW_CFA_def_cfa_offset: row_.base_offset = number(); break;
      case DW_CFA_def_cfa_offset_sf:
        row_.base_offset = signed_number() * info_.data_alignment;
        break;
      case DW_CFA_def_cfa_expression: read_base_expression(); break;
      default: return step_on_register(code, number());
    }
    return true;
  }

  bool step_on_register(std::uint8_t code, std::uint64_t target) {
    switch (code) {
      case DW_CFA_offset_extended: save_from_base(target, number()); break;
      case DW_CFA_offset_extended_sf: save_from_base(target, signed_number()); break;
      case DW_CFA_undefined: save(target, {Place::undefined}); break;
      case DW_CFA_same_value: save(target, {Place::unchanged}); break;
      case DW_CFA_register:
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf:
        number();
        save(target, {Place::elsewhere});
        break;
      case DW_CFA_expression:
        save(target, {expression() == kAtBp ? Place::at_bp : Place::elsewhere});
        break;
      case DW_CFA_val_expression:
        expression();
        save(target, {Place::elsewhere});
        break;
      default: return false;
    }
    return true;
  }

  /// GCC writes `*(rbp + offset)` for a function that realigns its stack.
  void read_base_expression() {
    ByteReader operations(expression());
    const bool is_from_bp = operations.byte() == DW_OP_breg6;
    row_.base_offset = operations.leb128(true);
    const bool is_stored = is_from_bp && operations.byte() == DW_OP_deref && operations.at_end();
    row_.base_register = is_stored ? Row::kStoredNearBp : Row::kOtherExpression;
  }

  std::string_view expression() { return reader_.take(number()); }
  std::uint64_t number() { return reader_.leb128(); }
  std::uint64_t signed_number() { return reader_.leb128(true); }
  void advance(std::uint64_t steps) { location_ += steps * info_.code_alignment; }
  void save_from_base(std::uint64_t target, std::uint64_t steps) {
    save(target, {Place::from_base, steps * info_.data_alignment});
  }
  void restore(std::uint64_t target) {
    save(target, target == kBpRegister ? initial_.bp : initial_.return_address);
  }
  void save(std::uint64_t target, Saved saved) {
    if (target == kBpRegister) row_.bp = saved;
    if (target == kReturnRegister) row_.return_address = saved;
  }

  const FunctionUnwindInfo& info_;
  std::uintptr_t instruction_;
  std::uintptr_t location_;
  ByteReader reader_{{}};
  Row row_;
  Row initial_;
  std::array<Row, 4> remembered_;
  std::size_t depth_ = 0;
};

bool is_whole_words(std::uint64_t bytes, std::uint64_t most_bytes) {
  return bytes > 0 && bytes <= most_bytes && bytes % 8 == 0;
}

UnwindRule rule_for(const Row& row) {
  constexpr UnwindRule kUnsupported(UnwindRule::kUnknown);
  if (row.return_address.place == Place::undefined) return UnwindRule(UnwindRule::kOutermost);
  if (row.return_address.place != Place::from_base || -row.return_address.offset != 8) {
    return kUnsupported;
  }
  if (row.base_register == Row::kStoredNearBp) {
    if (row.bp.place != Place::at_bp || !is_whole_words(-row.base_offset, 256)) return kUnsupported;
    return {UnwindRule::kRealigned, static_cast<std::uint32_t>(-row.base_offset), 0};
  }
  const bool is_bp_saved = row.bp.place == Place::from_base &&
                           is_whole_words(-row.bp.offset, UnwindRule::kMostSavedBpWords * 8);
  if ((row.base_register != kSpRegister && row.base_register != kBpRegister) ||
      !is_whole_words(row.base_offset, UnwindRule::kMostBaseOffset) ||
      (!is_bp_saved && row.bp.place != Place::unchanged)) {
    return kUnsupported;
  }
  return {row.base_register == kSpRegister ? UnwindRule::kFromSp : UnwindRule::kFromBp,
          static_cast<std::uint32_t>(row.base_offset),
          is_bp_saved ? static_cast<std::uint32_t>(-row.bp.offset / 8) : 0};
}

}  // namespace

UnwindRule read_unwind_rule(const UnwindTables& tables, std::uintptr_t instruction) {
  const std::optional<FunctionUnwindInfo> info = find_unwind_info(tables, instruction);
  if (!info) return UnwindRule(UnwindRule::kUnknown);
  if (info->is_signal_frame) return UnwindRule(UnwindRule::kSignal);
  const std::optional<Row> row = RowFinder(*info, instruction).find();
  return row ? rule_for(*row) : UnwindRule(UnwindRule::kUnknown);
}

}  // namespace peakmark::probe

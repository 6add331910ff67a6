#include "probe/stacks/unwind_rule.hpp"

#include <array>

#include "probe/stacks/dwarf_cursor.hpp"
#include "probe/stacks/eh_frame.hpp"

namespace peakmark::probe {
namespace {

constexpr std::uint64_t kBpRegister = 6;
constexpr std::uint64_t kSpRegister = 7;
constexpr std::uint64_t kReturnRegister = 16;
constexpr std::uint8_t kBpPlusOffset = 0x76;  // DW_OP_breg6
constexpr std::uint8_t kDereference = 0x06;   // DW_OP_deref

/// DW_CFA_*. The last three carry an operand in their low six bits.
enum Operation : std::uint8_t {
  kNop = 0x00,
  kSetLocation = 0x01,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kBase = 0x0c,
  kBaseRegister = 0x0d,
  kBaseOffset = 0x0e,
  kBaseExpression = 0x0f,
  kExpression = 0x10,
  kOffsetSigned = 0x11,
  kBaseSigned = 0x12,
  kBaseOffsetSigned = 0x13,
  kValueOffset = 0x14,
  kValueOffsetSigned = 0x15,
  kValueExpression = 0x16,
  kArgumentsSize = 0x2e,
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

struct Saved {
  enum class Place : std::uint8_t { unchanged, undefined, from_base, at_bp, elsewhere };
  Place place = Place::unchanged;
  std::int32_t offset = 0;
};
using Place = Saved::Place;

/// One row of the unwind table, for the only registers that finding the caller needs.
struct Row {
  static constexpr std::uint64_t kStoredNearBp = 100;
  static constexpr std::uint64_t kOtherExpression = 101;
  std::uint64_t base_register = kSpRegister;
  std::int64_t base_offset = 0;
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
  bool run(std::span<const std::uint8_t> instructions) {
    cursor_.at = instructions.data();
    while (cursor_.at < instructions.data() + instructions.size() && location_ <= instruction_) {
      if (!step(cursor_.byte())) return false;
    }
    return true;
  }

  bool step(std::uint8_t code) {
    const std::uint8_t operand = code & 0x3f;
    switch (code >= kAdvance ? code & 0xc0 : code) {
      case kNop: break;
      case kArgumentsSize: cursor_.unsigned_leb(); break;
      case kSetLocation: location_ = cursor_.pointer(info_.pointer_encoding); break;
      case kAdvance: advance(operand); break;
      case kAdvance1: advance(cursor_.byte()); break;
      case kAdvance2: advance(cursor_.fixed<std::uint16_t>()); break;
      case kAdvance4: advance(cursor_.fixed<std::uint32_t>()); break;
      case kOffset: save_from_base(operand, number()); break;
      case kRestore: restore(operand); break;
      case kRestoreExtended: restore(cursor_.unsigned_leb()); break;
      case kRememberState:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = row_;
        break;
      case kRestoreState:
        if (depth_ == 0) return false;
        row_ = remembered_[--depth_];
        break;
      case kBase:
        row_.base_register = cursor_.unsigned_leb();
        row_.base_offset = number();
        break;
      case kBaseSigned:
        row_.base_register = cursor_.unsigned_leb();
        row_.base_offset = cursor_.signed_leb() * info_.data_alignment;
        break;
      case kBaseRegister: row_.base_register = cursor_.unsigned_leb(); break;
      case kBaseOffset: row_.base_offset = number(); break;
      case kBaseOffsetSigned: row_.base_offset = cursor_.signed_leb() * info_.data_alignment; break;
      case kBaseExpression: read_base_expression(); break;
      default: return step_on_register(code, cursor_.unsigned_leb());
    }
    return true;
  }

  bool step_on_register(std::uint8_t code, std::uint64_t target) {
    switch (code) {
      case kOffsetExtended: save_from_base(target, number()); break;
      case kOffsetSigned: save_from_base(target, cursor_.signed_leb()); break;
      case kUndefined: save(target, {Place::undefined}); break;
      case kSameValue: save(target, {Place::unchanged}); break;
      case kRegister:
      case kValueOffset:
      case kValueOffsetSigned:
        cursor_.unsigned_leb();
        save(target, {Place::elsewhere});
        break;
      case kExpression:
      case kValueExpression: {
        const std::span<const std::uint8_t> bytes = expression();
        const bool is_at_bp =
            code == kExpression && bytes.size() == 2 && bytes[0] == kBpPlusOffset && bytes[1] == 0;
        save(target, {is_at_bp ? Place::at_bp : Place::elsewhere});
        break;
      }
      default: return false;
    }
    return true;
  }

  /// GCC writes `*(rbp + offset)` for a function that realigns its stack.
  void read_base_expression() {
    const std::span<const std::uint8_t> bytes = expression();
    row_.base_register = Row::kOtherExpression;
    if (bytes.size() < 3 || bytes[0] != kBpPlusOffset) return;
    DwarfCursor operands(&bytes[1]);
    row_.base_offset = operands.signed_leb();
    if (operands.at == &bytes.back() && bytes.back() == kDereference) {
      row_.base_register = Row::kStoredNearBp;
    }
  }

  std::span<const std::uint8_t> expression() {
    const std::uint64_t length = cursor_.unsigned_leb();
    cursor_.at += length;
    return {cursor_.at - length, length};
  }

  std::int64_t number() { return static_cast<std::int64_t>(cursor_.unsigned_leb()); }
  void advance(std::uint64_t steps) { location_ += steps * info_.code_alignment; }
  void save_from_base(std::uint64_t target, std::int64_t steps) {
    save(target, {Place::from_base, static_cast<std::int32_t>(steps * info_.data_alignment)});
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
  DwarfCursor cursor_{nullptr};
  Row row_;
  Row initial_;
  std::array<Row, 4> remembered_;
  std::size_t depth_ = 0;
};

bool is_whole_words(std::int64_t bytes, std::int64_t most_bytes) {
  return bytes > 0 && bytes <= most_bytes && bytes % 8 == 0;
}

UnwindRule rule_for(const Row& row) {
  constexpr UnwindRule kUnsupported(UnwindRule::kUnknown);
  if (row.return_address.place == Place::undefined) return UnwindRule(UnwindRule::kOutermost);
  if (row.return_address.place != Place::from_base || row.return_address.offset != -8) {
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

UnwindRule read_unwind_rule(std::uintptr_t instruction) {
  const std::optional<FunctionUnwindInfo> info = find_unwind_info(instruction);
  if (!info) return UnwindRule(UnwindRule::kUnknown);
  if (info->is_signal_frame) return UnwindRule(UnwindRule::kSignal);
  const std::optional<Row> row = RowFinder(*info, instruction).find();
  return row ? rule_for(*row) : UnwindRule(UnwindRule::kUnknown);
}

}  // namespace peakmark::probe

#include "probe/patching/instructions.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace peakmark::probe {
namespace {

using Byte = std::uint8_t;

constexpr Byte kEscape = 0x0f;
constexpr Byte kNearJump = 0xe9;
constexpr Byte kShortJump = 0xeb;

struct Instruction {
  enum Kind { plain, padding, ending, jump, branch };

  std::size_t bytes = 0;
  Kind kind = plain;
  std::size_t relative_at = 0;   ///< Of an operand that counts from the instruction's end, if any.
  const Byte* target = nullptr;  ///< Where that operand points.
  Byte condition = 0;
};

std::int32_t word_at(const Byte* bytes) {
  std::int32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

bool is_between(Byte value, Byte first, Byte last) { return value >= first && value <= last; }

std::optional<Instruction> decode_jump(const Byte* code) {
  if (code[0] == kNearJump) return {{5, Instruction::jump, 1, code + 5 + word_at(code + 1)}};
  if (code[0] == kEscape && is_between(code[1], 0x80, 0x8f)) {
    return {{6, Instruction::branch, 2, code + 6 + word_at(code + 2), Byte(code[1] % 16)}};
  }
  if (code[0] != kShortJump && !is_between(code[0], 0x70, 0x7f)) return std::nullopt;
  return {{2, code[0] == kShortJump ? Instruction::jump : Instruction::branch, 1,
           code + 2 + static_cast<std::int8_t>(code[1]), Byte(code[0] % 16)}};
}

/// For an instruction whose ModRM byte is at `at`.
Instruction with_operands(const Byte* code, std::size_t at, std::size_t immediate_bytes,
                          Instruction::Kind kind = Instruction::plain) {
  const unsigned mode = code[at] >> 6;
  const unsigned place = code[at++] % 8;
  if (mode == 0 && place == 5) {
    const std::size_t bytes = at + 4 + immediate_bytes;
    return {bytes, kind, at, code + bytes + word_at(code + at)};
  }
  const bool has_index = mode != 3 && place == 4;
  const bool has_no_base = has_index && mode == 0 && code[at] % 8 == 5;
  const std::size_t offset_bytes = mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
  return {at + (has_index ? 1 : 0) + offset_bytes + immediate_bytes, kind};
}

/// It knows what compilers start a function with. A call is not among that: its return address
/// would have no unwind table.
std::optional<Instruction> decode(const Byte* code) {
  if (const std::optional<Instruction> jump = decode_jump(code)) return jump;
  constexpr std::size_t kMostPrefixes = 7;
  std::size_t at = 0;
  std::size_t word_bytes = 4;
  for (; at < kMostPrefixes && (code[at] == 0x66 || code[at] == 0x64 || code[at] == 0x2e); ++at) {
    if (code[at] == 0x66) word_bytes = 2;
  }
  const bool is_wide = is_between(code[at], 0x48, 0x4f);
  if (is_wide) word_bytes = 4;
  if (is_between(code[at], 0x40, 0x4f)) ++at;

  const Byte opcode = code[at++];
  if (opcode == 0x90) return {{at, Instruction::padding}};
  if (opcode == 0xc3) return {{at, Instruction::ending}};
  if (is_between(opcode, 0x50, 0x5f)) return {{at}};                               // push, pop
  if (is_between(opcode, 0xb8, 0xbf)) return {{at + (is_wide ? 8 : word_bytes)}};  // mov
  const bool is_arithmetic = opcode < 0x40 && opcode % 8 < 4;
  const bool is_test_or_move = is_between(opcode, 0x84, 0x8b) || opcode == 0x8d || opcode == 0x63;
  if (is_arithmetic || is_test_or_move) return with_operands(code, at, 0);
  if (opcode == 0x80 || opcode == 0x83 || opcode == 0xc1) return with_operands(code, at, 1);
  if (opcode == 0x81) return with_operands(code, at, word_bytes);

  const unsigned variant = code[at] / 8 % 8;
  if (opcode == 0xc7 && variant == 0) return with_operands(code, at, word_bytes);  // mov
  if (opcode == 0xf6 && variant == 0) return with_operands(code, at, 1);           // test
  if (opcode == 0xf7 && variant == 0) return with_operands(code, at, word_bytes);  // test
  if (opcode == 0xf7 && variant == 4) return with_operands(code, at, 0);           // mul
  if (opcode == 0xff && variant == 6) return with_operands(code, at, 0);           // push
  if (opcode == 0xff && variant == 4) return with_operands(code, at, 0, Instruction::ending);
  if (opcode != kEscape) return std::nullopt;
  const Byte second = code[at++];
  if (second == 0x1f) return with_operands(code, at, 0, Instruction::padding);
  // imul, movzx, cmov, and the moves and zeroing of vectors.
  constexpr std::array<Byte, 9> kPlain = {0xaf, 0xb6, 0xb7, 0x10, 0x28, 0x57, 0x6e, 0x6f, 0xef};
  if (is_between(second, 0x40, 0x4f) || std::ranges::count(kPlain, second) != 0) {
    return with_operands(code, at, 0);
  }
  return std::nullopt;
}

/// Writes the distance from `end` to `target`.
bool write_relative(Byte* at, const Byte* end, const void* target) {
  const std::intptr_t distance =
      reinterpret_cast<std::intptr_t>(target) - reinterpret_cast<std::intptr_t>(end);
  const auto word = static_cast<std::int32_t>(distance);
  if (word == distance) std::memcpy(at, &word, sizeof word);
  return word == distance;
}

/// Returns the end of the copy, or null.
Byte* copy_instruction(const Byte* code, const Instruction& instruction, Byte* copy) {
  if (instruction.kind == Instruction::jump) {
    return write_jump(copy, instruction.target) ? copy + kJumpBytes : nullptr;
  }
  if (instruction.kind == Instruction::branch) {
    copy[0] = kEscape;
    copy[1] = 0x80 + instruction.condition;
    return write_relative(copy + 2, copy + 6, instruction.target) ? copy + 6 : nullptr;
  }
  Byte* const end = std::copy_n(code, instruction.bytes, copy);
  const bool is_sound = instruction.relative_at == 0 ||
                        write_relative(copy + instruction.relative_at, end, instruction.target);
  return is_sound ? end : nullptr;
}

/// Any byte might start an instruction, so this errs towards yes.
bool may_jump_to(std::span<const Byte> function, const Byte* place) {
  return std::ranges::any_of(function, [place](const Byte& byte) {
    const std::optional<Instruction> jump = decode_jump(&byte);
    return jump && jump->target == place;
  });
}

/// Whether the bytes between a short function and the next are there only to align that.
bool is_padded(std::span<const Byte> function) {
  constexpr Byte kTrap = 0xcc;
  constexpr std::uintptr_t kAlignment = 16;
  const Byte* at = function.data() + function.size();
  while (reinterpret_cast<std::uintptr_t>(at) % kAlignment != 0) {
    const auto instruction = *at == kTrap ? Instruction{1, Instruction::padding} : decode(at);
    if (!instruction || instruction->kind != Instruction::padding) return false;
    at += instruction->bytes;
  }
  return at >= function.data() + kJumpBytes;
}

}  // namespace

bool write_jump(std::uint8_t* at, const void* target) {
  if (!write_relative(at + 1, at + kJumpBytes, target)) return false;
  *at = kNearJump;
  return true;
}

bool move_start(std::span<const std::uint8_t> function, std::uint8_t* copy) {
  if (function.empty() || (function.size() < kJumpBytes && !is_padded(function))) return false;
  std::size_t at = 0;
  while (at < std::min(kJumpBytes, function.size())) {
    const std::optional<Instruction> instruction = decode(&function[at]);
    if (!instruction || (at != 0 && may_jump_to(function, &function[at]))) return false;
    copy = copy_instruction(&function[at], *instruction, copy);
    at += instruction->bytes;
    if (copy == nullptr || at > function.size()) return false;
  }
  return write_jump(copy, function.data() + at);
}

}  // namespace peakmark::probe

#include <array>
#include <bit>
#include <optional>

#include "probe/base/filters.hpp"

namespace peakmark::probe {
namespace {

using Word = std::uint32_t;
using CallWords = std::array<Word, sizeof(seccomp_data) / sizeof(Word)>;

std::optional<Word> compute(unsigned operation, Word left, Word right) {
  switch (operation) {
    case BPF_ADD: return left + right;
    case BPF_SUB: return left - right;
    case BPF_MUL: return left * right;
    case BPF_DIV: return right == 0 ? std::nullopt : std::optional(left / right);
    case BPF_AND: return left & right;
    case BPF_OR: return left | right;
    case BPF_XOR: return left ^ right;
    case BPF_LSH: return left << right % 32;
    case BPF_RSH: return left >> right % 32;
    case BPF_NEG: return -left;
    default: return std::nullopt;
  }
}

Word steps_to_skip(const sock_filter& jump, Word left, Word right) {
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ: return left == right ? jump.jt : jump.jf;
    case BPF_JGT: return left > right ? jump.jt : jump.jf;
    case BPF_JGE: return left >= right ? jump.jt : jump.jf;
    case BPF_JSET: return (left & right) != 0 ? jump.jt : jump.jf;
    default: return jump.k;
  }
}

}  // namespace

std::uint32_t run_filter(std::string_view letters, const seccomp_data& call) {
  if (letters.empty()) return SECCOMP_RET_ALLOW;
  const auto words = std::bit_cast<CallWords>(call);
  std::array<Word, BPF_MEMWORDS> scratch{};
  Word a = 0;
  Word x = 0;
  for (std::size_t at = 0; at < letters.size() / record::kLettersPerInstruction; ++at) {
    const sock_filter step =
        record::read_instruction(&letters[at * record::kLettersPerInstruction]);
    const Word operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    Word& cell = scratch[step.k % scratch.size()];
    const auto loaded = [&]() -> Word {
      switch (BPF_MODE(step.code)) {
        case BPF_ABS: return words[step.k / sizeof(Word) % words.size()];
        case BPF_MEM: return cell;
        case BPF_LEN: return sizeof call;
        default: return step.k;
      }
    };
    switch (BPF_CLASS(step.code)) {
      case BPF_LD: a = loaded(); break;
      case BPF_LDX: x = loaded(); break;
      case BPF_ST: cell = a; break;
      case BPF_STX: cell = x; break;
      case BPF_JMP: at += steps_to_skip(step, a, operand); break;
      case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      case BPF_MISC: BPF_MISCOP(step.code) == BPF_TAX ? x = a : a = x; break;
      default: {
        const std::optional<Word> result = compute(BPF_OP(step.code), a, operand);
        if (!result) return SECCOMP_RET_KILL_PROCESS;
        a = *result;
      }
    }
  }
  return SECCOMP_RET_KILL_PROCESS;
}

}  // namespace peakmark::probe

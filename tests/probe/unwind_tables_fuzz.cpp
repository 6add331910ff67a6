// The probe reads unwind tables inside malloc, so a damaged one may give a wrong rule or none, but
// must never lead out of its module. The tables here are a copy of libc's, on the heap, where
// AddressSanitizer guards both ends.
#include <link.h>

#include "../fuzz/mutator.hpp"
#include "probe/stacks/eh_frame.hpp"

namespace peakmark::probe {
namespace {

/// From .eh_frame_hdr to the end of its segment, which holds .eh_frame.
std::string_view tables_of_libc() {
  std::string_view tables;
  const auto visit = [](dl_phdr_info* module, std::size_t, void* result) {
    if (std::string_view(module->dlpi_name).find("/libc.so") == std::string_view::npos) return 0;
    const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
    const auto start = std::ranges::find(segments, PT_GNU_EH_FRAME, &ElfW(Phdr)::p_type)->p_vaddr;
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_LOAD || start - segment.p_vaddr >= segment.p_filesz) continue;
      *static_cast<std::string_view*>(result) = {
          reinterpret_cast<const char*>(module->dlpi_addr + start),
          segment.p_vaddr + segment.p_filesz - start};
    }
    return 1;
  };
  dl_iterate_phdr(visit, &tables);
  return tables;
}

class UnwindTablesFuzz : public testing::Test {
 protected:
  static constexpr std::size_t kHeaderBytes = 12;

  [[nodiscard]] std::int32_t word_at(std::size_t at) const {
    std::int32_t word = 0;
    std::memcpy(&word, &sound_[at], sizeof word);
    return word;
  }

  /// Addresses in the tables are relative, so the functions have moved along with the copy.
  std::uintptr_t any_instruction() {
    const std::size_t row = mutator_.below(word_at(kHeaderBytes - 4));
    return tables_.header + word_at(kHeaderBytes + 8 * row) + mutator_.below(64);
  }

  /// One of the stretches that the lookup reads: the header, the common entry or the function's.
  std::span<char> any_part(const FunctionUnwindInfo& info) {
    const auto with_head = [&](std::string_view instructions, std::size_t head_bytes) {
      return std::span(copy_).subspan(instructions.data() - copy_.data() - head_bytes,
                                      head_bytes + instructions.size());
    };
    const std::array parts = {std::span(copy_).first(kHeaderBytes),
                              with_head(info.initial_instructions, 17),
                              with_head(info.instructions, 17), with_head(info.instructions, 1)};
    return mutator_.one_of(parts);
  }

  fuzz::Mutator mutator_;
  const std::string_view sound_ = tables_of_libc();
  std::vector<char> copy_{sound_.begin(), sound_.end()};
  const UnwindTables tables_{{copy_.data(), copy_.size()},
                             reinterpret_cast<std::uintptr_t>(copy_.data())};
};

/// The unwinder relies on each step going outwards.
bool is_usable(UnwindRule rule) {
  const bool has_base = rule.kind() >= UnwindRule::kRealigned;
  return rule.bits() >> UnwindRule::kBits == 0 && rule.kind() <= UnwindRule::kFromBp &&
         has_base == (rule.base_offset() != 0);
}

TEST_F(UnwindTablesFuzz, AnyTableGivesAUsableRuleOrNone) {
  ASSERT_GT(sound_.size(), kHeaderBytes);
  const int count = fuzz::rounds(50'000);
  int lost = 0;
  int changed = 0;
  for (int round = 0; round < count; ++round) {
    const std::uintptr_t instruction = any_instruction();
    const std::optional<FunctionUnwindInfo> info = find_unwind_info(tables_, instruction);
    if (!info) continue;
    const UnwindRule before = read_unwind_rule(tables_, instruction);
    const std::span<char> part = any_part(*info);

    mutator_.damage(std::as_writable_bytes(part));
    const UnwindRule after = read_unwind_rule(tables_, instruction);
    sound_.copy(part.data(), part.size(), part.data() - copy_.data());

    ASSERT_TRUE(is_usable(after)) << "round " << round << ": " << after.bits();
    if (after.bits() != before.bits()) ++(after.kind() == UnwindRule::kUnknown ? lost : changed);
  }
  // Otherwise the damage does not reach both sides of the parser's checks. The tables of other
  // machines give no rules.
#if defined(__x86_64__)
  EXPECT_GT(lost, count / 10);
  EXPECT_GT(changed, count / 200);
#endif
}

}  // namespace
}  // namespace peakmark::probe

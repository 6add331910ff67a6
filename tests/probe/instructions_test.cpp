#include "probe/patching/instructions.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <vector>

#if defined(__x86_64__)

namespace peakmark::probe {
namespace {

using Code = std::vector<std::uint8_t>;

/// A function in executable memory, with traps after it and the number 1000 at its byte 128.
class MovedStart : public testing::Test {
 protected:
  static constexpr std::size_t kBytes = 4096;
  static constexpr std::uint8_t kTrap = 0xcc;

  void TearDown() override { munmap(function_, kBytes); }

  bool move(const Code& code, const Code& after = {}) {
    std::fill_n(function_, kBytes, kTrap);
    std::ranges::copy(after, std::ranges::copy(code, function_).out);
    std::ranges::copy(Code{0xe8, 3, 0, 0, 0, 0, 0, 0}, function_ + 128);
    const bool is_moved = move_start({function_, code.size()}, copy_);
    EXPECT_EQ(copy_[kMostMovedBytes], kTrap);
    std::fill_n(function_, kJumpBytes, kTrap);
    return is_moved;
  }

  [[nodiscard]] long call(long argument) const {
    // The copy has none of the type's signature that a sanitizer looks for.
    long result = 0;
    __asm__ volatile("sub $128, %%rsp; call *%2; add $128, %%rsp"
                     : "=a"(result), "+D"(argument)
                     : "r"(copy_)
                     : "rcx", "rdx", "rsi", "memory", "cc");
    return result;
  }

 private:
  std::uint8_t* function_ = static_cast<std::uint8_t*>(mmap(
      nullptr, kBytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::uint8_t* copy_ = function_ + kBytes / 2;
};

TEST_F(MovedStart, RunsOnIntoTheRestOfTheFunction) {
  // push %rbx; lea 7(%rdi,%rdi),%rax; pop %rbx; ret
  ASSERT_TRUE(move({0x53, 0x48, 0x8d, 0x44, 0x3f, 7, 0x5b, 0xc3}));
  EXPECT_EQ(call(10), 27);
}

TEST_F(MovedStart, KeepsAnOperandThatCountsFromTheInstruction) {
  // mov 121(%rip),%rax; ret
  ASSERT_TRUE(move({0x48, 0x8b, 0x05, 121, 0, 0, 0, 0xc3}));
  EXPECT_EQ(call(0), 1000);
  // addq $5,120(%rip); mov 113(%rip),%rax; ret
  ASSERT_TRUE(move({0x48, 0x83, 0x05, 120, 0, 0, 0, 5, 0x48, 0x8b, 0x05, 113, 0, 0, 0, 0xc3}));
  EXPECT_EQ(call(0), 1005);
}

TEST_F(MovedStart, KeepsBothWaysOfABranch) {
  // test %rdi,%rdi; je +6; mov $1,%eax; ret; mov $2,%eax; ret
  const Code rest = {0xb8, 1, 0, 0, 0, 0xc3, 0xb8, 2, 0, 0, 0, 0xc3};
  for (Code code : {Code{0x48, 0x85, 0xff, 0x74, 6}, {0x48, 0x85, 0xff, 0x0f, 0x84, 6, 0, 0, 0}}) {
    std::ranges::copy(rest, std::back_inserter(code));
    ASSERT_TRUE(move(code));
    EXPECT_EQ(call(9), 1);
    EXPECT_EQ(call(0), 2);
  }
}

TEST_F(MovedStart, TakesAFunctionShorterThanAJumpOnlyIfPaddingFollows) {
  const Code identity = {0x48, 0x89, 0xf8, 0xc3};  // mov %rdi,%rax; ret
  ASSERT_TRUE(move(identity));
  EXPECT_EQ(call(42), 42);
  EXPECT_FALSE(move(identity, identity));
}

TEST_F(MovedStart, RefusesWhatItCannotMoveSafely) {
  EXPECT_FALSE(move({0x50, 0xe8, 0, 0, 0, 0, 0x58, 0xc3})) << "a call";
  EXPECT_FALSE(move({0xc5, 0xf8, 0x77, 0x90, 0x90, 0xc3})) << "an unknown instruction";
  EXPECT_FALSE(move({kTrap, 0x48, 0x89, 0xf8, 0x90, 0xc3})) << "a debugger's breakpoint";
  // xor %eax,%eax; sub $1,%rdi; jne -6; ret
  EXPECT_FALSE(move({0x31, 0xc0, 0x48, 0x83, 0xef, 1, 0x75, 0xfa, 0xc3})) << "a loop into it";
  EXPECT_FALSE(move({0x90, 0x48, 0xb8, 1, 2, 3})) << "an instruction that runs past the end";
}

}  // namespace
}  // namespace peakmark::probe

#endif

// Seccomp filters outlive exec, and a process cannot read its own. So they travel in a variable,
// which tells the probe in the next program what it may ask of the kernel.
#pragma once

#include <linux/filter.h>
#include <sys/syscall.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace peakmark::record {

/// Each filter is kFilterStart, its instructions as letters, and kFilterEnd. One with no
/// instructions allows everything. Other text between filters means nothing.
inline constexpr const char* kFiltersVariable = "PEAKMARK_FILTERS";
inline constexpr char kFilterStart = 'S';
inline constexpr char kFilterEnd = 'E';
inline constexpr std::size_t kLettersPerInstruction = 2 * sizeof(sock_filter);

/// Returns the end of what it wrote.
inline char* write_instructions(std::span<const sock_filter> instructions, char* letters) {
  for (const sock_filter& instruction : instructions) {
    auto bits = std::bit_cast<std::uint64_t>(instruction);
    for (std::size_t i = 0; i < kLettersPerInstruction; ++i, bits >>= 4) {
      *letters++ = static_cast<char>('a' + bits % 16);
    }
  }
  return letters;
}

inline sock_filter read_instruction(const char* letters) {
  std::uint64_t bits = 0;
  for (std::size_t i = kLettersPerInstruction; i-- > 0;) bits = bits << 4 | (letters[i] - 'a');
  return std::bit_cast<sock_filter>(bits);
}

/// Every system call that peakmark's libraries make inside a program.
inline constexpr std::array kProbeCalls = {
    SYS_clock_gettime, SYS_close,          SYS_faccessat,
    SYS_flock,         SYS_fstatfs,        SYS_ftruncate,
    SYS_futex,         SYS_getcpu,         SYS_getcwd,
    SYS_getpid,        SYS_getppid,        SYS_getrusage,
    SYS_gettid,        SYS_madvise,        SYS_mmap,
    SYS_mprotect,      SYS_mremap,         SYS_munmap,
    SYS_openat,        SYS_prlimit64,      SYS_pread64,
    SYS_readlinkat,    SYS_tgkill,         SYS_rt_sigaction,
    SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_tgsigqueueinfo,
    SYS_shmctl,        SYS_mincore,        SYS_fstat,
    SYS_prctl};

}  // namespace peakmark::record

// The probe asks the kernel directly: libc's wrappers may be hooked, by the probe or by others, and
// some are cancellation points.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <ctime>

#include "probe/base/kernel_constants.hpp"
#include "record/filters.hpp"

namespace peakmark::probe {

using CallArguments = std::array<long, 6>;

/// Whether the program's seccomp filters let a call through. It is weak, because the device hooks
/// also load into a program that has no probe.
extern "C" [[gnu::weak, gnu::visibility("default")]] bool peakmark_allows_call(
    long number, const CallArguments& arguments);

/// It does not compile unless the call is in record::kProbeCalls.
struct ListedCall {
  consteval ListedCall(long wanted) : number(*std::ranges::find(record::kProbeCalls, wanted)) {}
  long number;
};

inline bool is_allowed(long number, const CallArguments& arguments) {
  return peakmark_allows_call == nullptr || peakmark_allows_call(number, arguments);
}

inline long enter_kernel(long number, const CallArguments& arguments) {
  const auto [a, b, c, d, e, f] = arguments;
#if defined(__x86_64__)
  __asm__ volatile("movq %4, %%r10; movq %5, %%r8; movq %6, %%r9; syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "rm"(d), "rm"(e), "rm"(f)
                   : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
#else
  const int saved_errno = errno;
  long result = syscall(number, a, b, c, d, e, f);
  if (result == -1) result = -errno;
  errno = saved_errno;
  return result;
#endif
}

/// Returns the result, or minus the error number. The program's errno is left alone. A call that a
/// filter would refuse, perhaps by killing the program, is not made, and gives -EPERM.
template <class... Arguments>
long system_call(ListedCall call, Arguments... arguments) {
  const CallArguments words{(long)arguments...};
  return is_allowed(call.number, words) ? enter_kernel(call.number, words) : -EPERM;
}

/// 0 if the clock may not be read.
inline std::int64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  system_call(SYS_clock_gettime, clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline std::uintptr_t page_bytes() { return static_cast<std::uintptr_t>(getpagesize()); }

constexpr std::uintptr_t round_up(std::uintptr_t value, std::uintptr_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// A product that overflows becomes a size that no allocator grants.
constexpr std::size_t product(std::size_t count, std::size_t bytes) {
  std::size_t total = 0;
  return __builtin_mul_overflow(count, bytes, &total) ? SIZE_MAX : total;
}

}  // namespace peakmark::probe

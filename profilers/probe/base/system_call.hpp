// The probe asks the kernel directly: libc's wrappers may be hooked, by the probe or by others, and
// some are cancellation points.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <span>

namespace peakmark::probe {

/// Returns the result, or minus the error number. The program's errno is left alone.
template <class... Arguments>
long system_call(long number, Arguments... arguments) {
  [[maybe_unused]] const auto as_register = [](auto argument) { return (long)argument; };
  const int saved_errno = errno;
  long result = syscall(number, as_register(arguments)...);
  if (result == -1) result = -errno;
  errno = saved_errno;
  return result;
}

inline std::int64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  system_call(SYS_clock_gettime, clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline std::uintptr_t page_bytes() { return static_cast<std::uintptr_t>(getpagesize()); }

constexpr std::uintptr_t round_up(std::uintptr_t value, std::uintptr_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// Reads the start of a file. Returns the bytes read: 0 on any error.
inline std::size_t read_file(const char* path, std::span<char> buffer) {
  const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const long length = system_call(SYS_read, file, buffer.data(), buffer.size());
  system_call(SYS_close, file);
  return length < 0 ? 0 : static_cast<std::size_t>(length);
}

}  // namespace peakmark::probe

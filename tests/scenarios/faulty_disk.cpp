// Preloaded, it spoils the fifth write of exactly 4,096 bytes: it flips one bit, or, if
// DISK_IS_FULL is set, fails.

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

extern "C" ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  static std::atomic<int> count = 0;
  std::array<char, 4096> spoiled{};
  if (size != spoiled.size() || ++count != 5)
    return syscall(SYS_pwrite64, descriptor, data, size, offset);
  if (std::getenv("DISK_IS_FULL") != nullptr) {
    errno = ENOSPC;
    return -1;
  }
  std::memcpy(spoiled.data(), data, size);
  spoiled[1001] ^= 1;
  return syscall(SYS_pwrite64, descriptor, spoiled.data(), size, offset);
}

// Preloaded, it flips one bit in the middle of the file that SPOIL names, when that is first opened
// for reading.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void spoil_if_named(const char* path) {
  static bool is_spoiled = false;
  const char* const chosen = std::getenv("SPOIL");
  if (is_spoiled || chosen == nullptr || std::strcmp(path, chosen) != 0) return;
  is_spoiled = true;
  const auto file = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDWR));
  const off_t middle = lseek(file, 0, SEEK_END) / 2;
  unsigned char byte = 0;
  if (pread(file, &byte, 1, middle) != 1) std::abort();
  byte ^= 1U;
  if (pwrite(file, &byte, 1, middle) != 1) std::abort();
  close(file);
}

}  // namespace

extern "C" std::FILE* fopen(const char* path, const char* mode) {
  if (*mode == 'r') spoil_if_named(path);
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

extern "C" int open64(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if ((flags & O_ACCMODE) == O_RDONLY) spoil_if_named(path);
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

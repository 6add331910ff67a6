#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string_view>

#include "parsers/proc_text.hpp"
#include "probe/base/shared_word.hpp"
#include "probe/base/system_call.hpp"

namespace peakmark::probe {

/// The probe's share of the process's `rchar` that the record does not have yet.
inline constinit std::int64_t unreported_read_bytes = 0;

/// Returns the bytes read: 0 on any error.
inline std::size_t read_file(const char* path, std::span<char> buffer, std::uint64_t offset = 0) {
  const long file =
      system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return 0;
  const long length =
      std::max(system_call(SYS_pread64, file, buffer.data(), buffer.size(), offset), 0L);
  system_call(SYS_close, file);
  add_to(unreported_read_bytes, length);
  return static_cast<std::size_t>(length);
}

/// The start of a file, on the stack.
template <std::size_t Bytes>
struct FileStart {
  explicit FileStart(const char* path) : text(buffer.data(), read_file(path, buffer)) {}

  std::array<char, Bytes> buffer{};
  std::string_view text;
};

/// What is resident now.
struct ResidentPages {
  ResidentPages() {
    const FileStart<96> pages("/proc/self/statm");
    std::string_view rest = pages.text;
    rest.remove_prefix(rest.find(' ') + 1);
    const auto page = static_cast<std::int64_t>(page_bytes());
    all_bytes = number_after("", rest).value_or(0) * page;
    file_bytes = number_after(" ", rest).value_or(0) * page;
  }

  std::int64_t all_bytes;
  std::int64_t file_bytes;  ///< With shared memory.
};

/// Empty on any error.
inline std::string_view read_link(const char* path, std::span<char> buffer) {
  const long length = system_call(SYS_readlinkat, AT_FDCWD, path, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max(length, 0L))};
}

/// Opens a file for reading and writing. Negative on any error.
inline long open_in(const char* folder, const char* name, int flags = 0) {
  const long parent = system_call(SYS_openat, AT_FDCWD, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (parent < 0) return parent;
  const long file = system_call(SYS_openat, parent, name, O_RDWR | O_CLOEXEC | flags, 0600);
  system_call(SYS_close, parent);
  return file;
}

/// The link to an open file.
inline std::array<char, 32> descriptor_path(int file) {
  constexpr std::string_view kFolder = "/proc/self/fd/";
  std::array<char, 32> path{};
  std::to_chars(std::copy(kFolder.begin(), kFolder.end(), path.data()), &path.back(), file);
  return path;
}

/// In its own PID namespace. Negative if a seccomp filter leaves no way to learn it.
inline pid_t own_pid() {
  const long pid = system_call(SYS_getpid);
  if (pid > 0) return static_cast<pid_t>(pid);
  return static_cast<pid_t>(innermost_pid(FileStart<1024>("/proc/self/status").text).value_or(-1));
}

}  // namespace peakmark::probe

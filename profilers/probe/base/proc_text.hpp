#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string_view>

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

/// The start of a file in /proc.
template <std::size_t Bytes>
class ProcText {
 public:
  explicit ProcText(const char* path) : text_(buffer_.data(), read_file(path, buffer_)) {}

  /// Negative if it is not there.
  [[nodiscard]] std::int64_t number_after(std::string_view label) const {
    const std::size_t at = text_.find(label);
    return at == std::string_view::npos
               ? -1
               : number_at(text_.find_first_not_of(" \t", at + label.size()));
  }

  /// The same for the last of several on a line.
  [[nodiscard]] std::int64_t last_number_after(std::string_view label) const {
    const std::size_t at = text_.find(label);
    const std::size_t end = at == std::string_view::npos ? at : text_.find('\n', at);
    return end == std::string_view::npos ? -1 : number_at(text_.rfind('\t', end) + 1);
  }

 private:
  [[nodiscard]] std::int64_t number_at(std::size_t at) const {
    std::int64_t number = -1;
    if (at < text_.size()) std::from_chars(&text_[at], text_.data() + text_.size(), number);
    return number;
  }

  std::array<char, Bytes> buffer_{};
  std::string_view text_;
};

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
  return static_cast<pid_t>(ProcText<1024>("/proc/self/status").last_number_after("NSpid:"));
}

}  // namespace peakmark::probe

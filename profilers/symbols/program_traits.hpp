#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace peakmark {

/// What in a program's file keeps a preloaded probe from seeing its heap.
struct ProgramTraits {
  bool is_static = false;       ///< Static-pie too.
  bool is_set_id = false;       ///< Has the setuid or the setgid bit.
  bool is_foreign = false;      ///< Of another ELF class or machine.
  bool has_other_libc = false;  ///< musl, or a glibc that is too old for the probe.
  bool is_go = false;
  bool has_own_malloc = false;  ///< In place of the C library's.
  bool is_stripped = false;
  /// "jemalloc" or "mimalloc", if linked in under any names; otherwise empty.
  std::string own_allocator;
};

/// Whether its loader, or its interpreter's if it is a script, can take peakmark's libraries.
[[nodiscard]] bool accepts_preload(const std::filesystem::path& path);

/// Whether it gives AddressSanitizer options of its own.
[[nodiscard]] bool has_sanitizer_defaults(const std::filesystem::path& path);

/// Nothing if the file is unreadable or not ELF.
std::optional<ProgramTraits> inspect_program(const std::filesystem::path& path);

}  // namespace peakmark

// Whether a program's loader can take peakmark's libraries. One that cannot either refuses to start
// the program, as musl's does, or complains on its standard error.
#pragma once

#include <link.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

// The linker defines it: the ELF header of the module that this code is in.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace peakmark {

enum class Loader { suitable, other_machine, other_libc };

/// It allocates nothing, so that a vfork child can use it. What it cannot read counts as suitable.
class LoaderCheck {
 public:
  /// Returns the bytes read: 0 on any error.
  using ReadFile = std::size_t(const char* path, std::span<char> buffer, std::uint64_t offset);

  explicit LoaderCheck(ReadFile* read_file) : read_file_(read_file) {}

  /// That of a script is its interpreter's. A static program has none, and so suits: its children
  /// may take the probe.
  Loader loader_of(const char* program) {
    for (int script = 0; script <= kMostScripts; ++script) {
      std::string_view start = read(program, 0);
      if (start.starts_with(ELFMAG)) return loader_of_binary(program, start);
      if (!start.starts_with("#!")) break;
      start.remove_prefix(std::min(start.find_first_not_of(" \t", 2), start.size()));
      program = keep_path(start, " \t\n");
    }
    return Loader::suitable;
  }

 private:
  static constexpr int kMostScripts = 4;
  /// A loader names its versions and functions in its first pages. One with this version suits any
  /// build, and one with this function, from 2.27 on, suits a build for an older glibc.
  static constexpr std::string_view kVersion = "GLIBC_2.35";
  static constexpr std::string_view kFunction = "_dl_exception_create";
  static constexpr std::size_t kNamesBytes = 16 << 10;

  std::string_view read(const char* path, std::uint64_t offset) {
    return {buffer_.data(), read_file_(path, buffer_, offset)};
  }

  const char* keep_path(std::string_view text, std::string_view endings) {
    const std::size_t length =
        std::min({text.find_first_of(endings), text.size(), path_.size() - 1});
    std::memcpy(path_.data(), text.data(), length);
    path_[length] = '\0';
    return path_.data();
  }

  Loader loader_of_binary(const char* program, std::string_view start) {
    ElfW(Ehdr) header{};
    std::memcpy(&header, start.data(), std::min(start.size(), sizeof header));
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header.e_machine != __ehdr_start.e_machine) {
      return Loader::other_machine;
    }
    std::string_view table;
    for (std::size_t i = 0; i < header.e_phnum; ++i) {
      ElfW(Phdr) segment{};
      if (table.size() < sizeof segment) table = read(program, header.e_phoff + i * sizeof segment);
      if (table.size() < sizeof segment) break;
      std::memcpy(&segment, table.data(), sizeof segment);
      table.remove_prefix(sizeof segment);
      if (segment.p_type != PT_INTERP) continue;
      const char* const loader = keep_path(read(program, segment.p_offset), {"\0", 1});
      return is_unsuitable(loader) ? Loader::other_libc : Loader::suitable;
    }
    return Loader::suitable;
  }

  bool is_unsuitable(const char* loader) {
    for (std::size_t at = 0; at < kNamesBytes; at += buffer_.size() - kFunction.size()) {
      const std::string_view part = read(loader, at);
      if (part.empty()) return at != 0;
      if (part.find(kVersion) != std::string_view::npos) return false;
      if (!__GLIBC_PREREQ(2, 35) && part.find(kFunction) != std::string_view::npos) return false;
    }
    return true;
  }

  ReadFile* read_file_;
  std::array<char, 1024> buffer_{};
  std::array<char, 512> path_{};
};

}  // namespace peakmark

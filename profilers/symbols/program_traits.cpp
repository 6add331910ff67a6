#include "symbols/program_traits.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "parsers/loader_check.hpp"
#include "symbols/elf_file.hpp"

namespace peakmark {
namespace {

/// By the start of their error messages, which stripping leaves.
constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kAllocatorByText{{
    {"<jemalloc>: ", "jemalloc"},
    {"mimalloc: ", "mimalloc"},
}};

bool defines(const ElfFile& file, std::string_view name) {
  return std::ranges::any_of(file.function_symbols(), [name](const FunctionSymbol& symbol) {
    return !symbol.is_local && symbol.name == name;
  });
}

std::string_view own_allocator_of(const ElfFile& file) {
  // CPython's mimalloc lies behind its allocator domains.
  if (defines(file, "Py_Initialize")) return "";
  const std::string_view constants = contents_of(file.section(".rodata"));
  for (const auto& [text, allocator] : kAllocatorByText) {
    if (constants.find(text) != std::string_view::npos) return allocator;
  }
  return "";
}

bool is_static(const ElfFile& file) {
  // The loader has no interpreter either, yet it preloads when it is run as a program.
  return !file.has_segment(PT_INTERP) && !file.has_dynamic_entry(DT_SONAME);
}

Loader loader_of(const std::filesystem::path& program) {
  const auto read_file = [](const char* path, std::span<char> buffer, std::uint64_t offset) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return std::size_t{0};
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    return static_cast<std::size_t>(file.gcount());
  };
  return LoaderCheck(read_file).loader_of(program.c_str());
}

}  // namespace

bool accepts_preload(const std::filesystem::path& path) {
  return loader_of(path) == Loader::suitable;
}

bool has_sanitizer_defaults(const std::filesystem::path& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(path);
  return file && contents_of(file->section(".dynstr")).find("__asan_default_options") !=
                     std::string_view::npos;
}

std::optional<ProgramTraits> inspect_program(const std::filesystem::path& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(path);
  if (!file) return std::nullopt;
  const Loader loader = loader_of(path);
  // Without the group's execute bit, the setgid bit means mandatory locking.
  constexpr mode_t kSetGroup = S_ISGID | S_IXGRP;
  return ProgramTraits{
      .is_static = is_static(*file),
      .is_set_id = (file->mode() & S_ISUID) != 0 || (file->mode() & kSetGroup) == kSetGroup,
      .is_foreign = loader == Loader::other_machine,
      .has_other_libc = loader == Loader::other_libc,
      .is_go = file->section(".note.go.buildid") || file->section(".go.buildinfo"),
      .has_own_malloc = !is_static(*file) && defines(*file, "malloc"),
      .is_stripped = file->section(".symtab") == nullptr,
      .own_allocator = std::string(own_allocator_of(*file)),
  };
}

}  // namespace peakmark

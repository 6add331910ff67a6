#include "symbols/program_traits.hpp"

#include <sys/stat.h>

#include <array>
#include <fstream>
#include <utility>

#include "parsers/loader_check.hpp"
#include "symbols/elf_file.hpp"

namespace peakmark {
namespace {

constexpr std::string_view kGoRuntime = "the Go runtime";

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kAllocatorBySymbol{{
    {"_rjem_malloc", "jemalloc"},
    {"je_malloc", "jemalloc"},
    {"mallocx", "jemalloc"},
    {"mi_malloc", "mimalloc"},
    {"mi_malloc_aligned", "mimalloc"},
    {"tc_malloc", "tcmalloc"},
    {"runtime.mallocgc", kGoRuntime},
}};

std::string_view own_allocator_of(const ElfFile& file) {
  if (file.section(".note.go.buildid") || file.section(".go.buildinfo")) return kGoRuntime;
  std::string_view allocator;
  bool is_cpython = false;
  for (const FunctionSymbol& symbol : file.function_symbols()) {
    const std::string_view name = symbol.name;
    is_cpython |= name == "Py_Initialize";
    for (const auto& [known, owner] : kAllocatorBySymbol) {
      if (name == known) allocator = owner;
    }
  }
  // CPython bundles mimalloc, but does not use it by default.
  return is_cpython && allocator == "mimalloc" ? "" : allocator;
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
      .own_allocator = std::string(own_allocator_of(*file)),
  };
}

}  // namespace peakmark

#include "symbols/debug_files.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <cstdlib>
#include <string>

#include "base/text.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemFolder = "/usr/lib/debug";

/// Links are relative to where the file really is, not to a symbolic link to it.
fs::path real_folder_of(const ElfFile& file) {
  std::error_code error;
  const fs::path real = fs::canonical(file.path(), error);
  return (error ? file.path() : real).parent_path();
}

std::unique_ptr<ElfFile> open_with_build_id(const fs::path& path, std::string_view build_id) {
  std::unique_ptr<ElfFile> file = ElfFile::open(path);
  if (!file || file->is_damaged() || file->build_id() != build_id) return nullptr;
  return file;
}

std::uint32_t checksum_of(const ElfFile& file) {
  const std::string_view bytes = file.bytes();
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::vector<fs::path> debug_folders() {
  std::vector<fs::path> folders;
  const char* const variable = std::getenv("PEAKMARK_DEBUG_DIRS");
  for (const std::string& folder : split_at(":", variable ? variable : "")) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  folders.emplace_back(kSystemFolder);
  return folders;
}

std::unique_ptr<ElfFile> find_by_build_id(std::string_view build_id) {
  if (build_id.size() < 2) return nullptr;
  const std::vector<unsigned char> bytes(build_id.begin(), build_id.end());
  const std::string name = fmt::format("{:02x}.debug", fmt::join(bytes, "")).insert(2, "/");
  for (const fs::path& folder : debug_folders()) {
    if (auto file = open_with_build_id(folder / ".build-id" / name, build_id)) return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> find_by_debug_link(const ElfFile& module) {
  GElf_Word checksum = 0;
  const char* const name = dwelf_elf_gnu_debuglink(module.handle(), &checksum);
  if (!name) return nullptr;

  const fs::path home = real_folder_of(module);
  std::vector<fs::path> folders{home, home / ".debug"};
  for (const fs::path& folder : debug_folders()) {
    folders.insert(folders.end(), {folder / home.relative_path(), folder});
  }
  const std::string_view build_id = module.build_id();
  for (const fs::path& folder : folders) {
    std::unique_ptr<ElfFile> file = open_with_build_id(folder / name, build_id);
    // The link may have the module's own name, and then leads to the stripped module first.
    if (!file || !(file->section(".symtab") || file->debug_section("info"))) continue;
    if (file->section(".gnu_debuglink") && !file->debug_section("info")) continue;
    if (!build_id.empty() || checksum_of(*file) == checksum) return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> find_package(const ElfFile& module) {
  std::error_code error;
  const fs::path real = fs::canonical(module.path(), error) += ".dwp";
  if (auto file = ElfFile::open(real)) return file;
  for (const fs::path& folder : debug_folders()) {
    if (auto file = ElfFile::open(folder / real.filename())) return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> find_shared_debug_file(const ElfFile& debug_file) {
  const std::string_view link = contents_of(debug_file.section(".gnu_debugaltlink"));
  const std::size_t name_end = link.find('\0');
  if (name_end == std::string_view::npos) return nullptr;
  const fs::path name = link.substr(0, name_end);
  const std::string_view build_id = link.substr(name_end + 1);

  if (auto file = open_with_build_id(real_folder_of(debug_file) / name, build_id)) return file;
  // A debug package that was unpacked elsewhere still names the system's folder.
  for (const fs::path& folder : debug_folders()) {
    const fs::path moved = folder / name.lexically_relative(kSystemFolder);
    if (auto file = open_with_build_id(moved, build_id)) return file;
  }
  return find_by_build_id(build_id);
}

}  // namespace peakmark

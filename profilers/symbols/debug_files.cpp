#include "symbols/debug_files.hpp"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemFolder = "/usr/lib/debug";

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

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
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) folders.emplace_back(folder);
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
  }
  folders.emplace_back(kSystemFolder);
  return folders;
}

std::unique_ptr<ElfFile> find_by_build_id(std::string_view build_id) {
  if (build_id.size() < 2) return nullptr;
  const std::string name = to_hex(build_id).insert(2, "/") + ".debug";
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

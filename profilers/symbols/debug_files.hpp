#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "symbols/elf_file.hpp"

// Finds separate debug files on the local disk: under each folder of PEAKMARK_DEBUG_DIRS, then
// under /usr/lib/debug. Each function gives null unless a file is proved to be of the same build.

namespace peakmark {

/// In the order in which they are searched.
std::vector<std::filesystem::path> debug_folders();

std::unique_ptr<ElfFile> find_by_build_id(std::string_view build_id);

/// The file that the module's .gnu_debuglink names.
std::unique_ptr<ElfFile> find_by_debug_link(const ElfFile& module);

/// The module's .dwp file. It has no build id, but each of its units has an id of its own.
std::unique_ptr<ElfFile> find_package(const ElfFile& module);

/// The file to which dwz moved what several debug files share.
std::unique_ptr<ElfFile> find_shared_debug_file(const ElfFile& debug_file);

}  // namespace peakmark

#include "symbols/allocators.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPathVariable = "PEAKMARK_ALLOCATOR_PATH";

struct Preloadable {
  std::string_view name;
  std::string_view package;
  std::array<std::string_view, 3> files;  ///< The best first.
};

constexpr std::array<Preloadable, 3> kPreloadable = {{
    {"jemalloc", "libjemalloc2", {"libjemalloc.so.2", "libjemalloc.so"}},
    {"mimalloc", "libmimalloc-dev", {"libmimalloc.so.3", "libmimalloc.so.2", "libmimalloc.so"}},
    {"tcmalloc",
     "libtcmalloc-minimal4",
     {"libtcmalloc_minimal.so.4", "libtcmalloc.so.4", "libtcmalloc.so"}},
}};

fs::path own_libc() {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(&gnu_get_libc_version), &found);
  return found.dli_fname == nullptr ? "" : found.dli_fname;
}

void add_folders(const char* list, std::vector<fs::path>& folders) {
  for (const std::string& folder : split_at(":", list == nullptr ? "" : list)) {
    if (!folder.empty()) folders.push_back(fs::absolute(folder));
  }
}

std::vector<fs::path> search_folders() {
  std::vector<fs::path> folders;
  add_folders(std::getenv(kPathVariable), folders);
  if (!folders.empty()) return folders;
  add_folders(std::getenv("LD_LIBRARY_PATH"), folders);
  folders.insert(folders.end(), {"/usr/local/lib", "/usr/local/lib64", own_libc().parent_path()});
  return folders;
}

/// Loading an allocator to ask for its version would fail for want of static TLS, so it is read
/// from the text in the file: "5.3.0-0-g54eaed1" or "gperftools 2.10".
std::string version_in_text(std::string_view name, const fs::path& library) {
  constexpr std::string_view kLetters = "0123456789.";
  const std::string text = bytes_of_file(library);
  const bool is_before_marker = name == "jemalloc";
  const std::string_view marker = is_before_marker ? "-0-g" : "gperftools ";
  for (std::size_t at = 0; (at = text.find(marker, at + 1)) != std::string::npos;) {
    const std::size_t start =
        is_before_marker ? text.find_last_not_of(kLetters, at - 1) + 1 : at + marker.size();
    std::string version = text.substr(start, text.find_first_not_of(kLetters, start) - start);
    if (version.find('.') != std::string::npos) return version;
  }
  return "";
}

/// mimalloc's real file is named after its version.
std::string version_in_name(const fs::path& library) {
  std::error_code ignored;
  const std::string file = fs::canonical(library, ignored).filename();
  const std::size_t at = file.find(".so.");
  return at == std::string::npos ? "" : file.substr(at + 4);
}

Allocator read_identity(const fs::path& library) {
  const std::string file = library.filename();
  std::error_code ignored;
  if (file.starts_with("libc.so")) {
    const bool is_ours = fs::equivalent(library, own_libc(), ignored);
    return {"glibc", is_ours ? gnu_get_libc_version() : "", library};
  }
  for (const Preloadable& known : kPreloadable) {
    if (file.find(known.name) == std::string::npos) continue;
    return {
        std::string(known.name),
        known.name == "mimalloc" ? version_in_name(library) : version_in_text(known.name, library),
        library};
  }
  return {file, "", library};
}

}  // namespace

Allocator identify_allocator(const fs::path& library) {
  static std::map<fs::path, Allocator> identified;
  if (!identified.contains(library)) identified.emplace(library, read_identity(library));
  return identified.at(library);
}

Allocator find_allocator(std::string_view name) {
  if (name == "glibc") return {.version = gnu_get_libc_version()};
  const auto* const wanted = std::ranges::find(kPreloadable, name, &Preloadable::name);
  if (wanted == kPreloadable.end()) throw InputError(fmt::format("Unknown allocator '{}'.", name));
  for (const fs::path& folder : search_folders()) {
    for (const std::string_view file : wanted->files) {
      std::error_code ignored;
      if (fs::is_regular_file(folder / file, ignored)) return identify_allocator(folder / file);
    }
  }
  throw InputError(
      fmt::format("{} is not installed. Install it with `sudo apt-get install {}`, or set {} to "
                  "the folder that holds {}.",
                  name, wanted->package, kPathVariable, wanted->files[0]));
}

}  // namespace peakmark

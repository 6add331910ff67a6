#include "symbols/installed_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> kSystemPrefixes{"/", "/usr", "/usr/local",
                                                          "/usr/local/cuda"};
constexpr std::array<std::string_view, 6> kPrefixFolders{"bin",   "sbin",    "lib",
                                                         "lib64", "libexec", "include"};
constexpr std::array<std::string_view, 6> kPackageStores{"/site-packages/",   "/dist-packages/",
                                                         "/lib-dynload/",     "/node_modules/",
                                                         "/.cargo/registry/", "/nix/store/"};

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// The system's, or that of conda, pyenv or uv. A virtual environment may be a project's own
/// folder.
bool is_prefix(const fs::path& folder) {
  return std::ranges::count(kSystemPrefixes, folder.native()) != 0 ||
         is_there(folder / "conda-meta") ||
         (is_there(folder / "bin/python3") && !is_there(folder / "pyvenv.cfg"));
}

}  // namespace

bool is_installed(const std::string& path) {
  const fs::path normal = fs::path(path).lexically_normal();
  const auto is_in = [&](auto store) { return normal.native().find(store) != std::string::npos; };
  if (std::ranges::any_of(kPackageStores, is_in)) return true;
  if (!normal.is_absolute()) return false;
  fs::path folder;
  for (const fs::path& part : normal.parent_path()) {
    if (std::ranges::count(kPrefixFolders, part.native()) != 0 && is_prefix(folder)) return true;
    folder /= part;
  }
  return false;
}

bool LibraryCode::holds(const std::string& file) {
  const auto [known, is_new] = by_file_.try_emplace(file);
  if (is_new) {
    // Users install their own code too. Its source is here, and that of a download is not.
    const bool has_source = file.starts_with('/') && is_there(file);
    known->second = is_installed(file) || (is_module_installed_ && !has_source);
  }
  return known->second;
}

}  // namespace peakmark

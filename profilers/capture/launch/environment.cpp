#include "capture/launch/environment.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "base/program_search.hpp"
#include "base/text.hpp"
#include "capture/launch/inherited_filters.hpp"
#include "record/filters.hpp"
#include "record/settings.hpp"
#include "symbols/program_traits.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// The loader splits its list at spaces and colons, and expands a dollar sign.
std::string preloadable(const fs::path& library, const fs::path& record_folder) {
  const auto is_plain = [](const std::string& path) {
    return path.find_first_of(" :$") == std::string::npos;
  };
  if (is_plain(library)) return library;
  const fs::path link = record_folder / library.filename();
  if (!is_plain(link)) {
    throw InputError(fmt::format(
        "The loader cannot preload {}, because of the space, colon or dollar sign in its path. "
        "Set TMPDIR to a folder with none of them, and peakmark will link to it from there.",
        library.string()));
  }
  fs::create_symlink(library, link);
  return link;
}

void append_library(std::string& list, const std::string& library) {
  list += list.empty() || library.empty() ? library : ":" + library;
}

/// As the command would have it without peakmark.
std::string given_value(const CaptureOptions& options, const char* variable) {
  const auto own = options.environment.find(variable);
  if (own != options.environment.end()) return own->second;
  const char* const inherited = std::getenv(variable);
  return inherited == nullptr ? "" : inherited;
}

/// The libraries that the user lists in a variable, without those of a peakmark that runs this one.
std::string given_libraries(const CaptureOptions& options, const char* variable,
                            std::string_view separators) {
  std::string kept;
  for (const std::string& library : split_at(separators, given_value(options, variable))) {
    if (!record::is_own_library(library)) append_library(kept, library);
  }
  return kept;
}

std::string given_preload(const CaptureOptions& options) {
  return given_libraries(options, record::kLoaderVariable, ": ");
}

/// It only looks at files: loading the driver here would cost time and memory.
bool has_cuda_driver(const CaptureOptions& options) {
  constexpr const char* kDriver = "libcuda.so.1";
  const auto exists = [](const fs::path& path) { return access(path.c_str(), F_OK) == 0; };
  // The second is WSL's.
  static const bool is_installed =
      exists("/dev/nvidiactl") || exists("/dev/dxg") ||
      bytes_of_file("/etc/ld.so.cache").find(kDriver) != std::string::npos;
  return is_installed ||
         std::ranges::any_of(split_at(":", given_value(options, "LD_LIBRARY_PATH")),
                             [&](const fs::path& folder) { return exists(folder / kDriver); });
}

/// Only an OpenCL loader reads the variable, so other programs pay nothing for it.
void add_opencl_layer(const CaptureOptions& options, const fs::path& record_folder,
                      std::map<std::string, std::string>& variables) {
  const fs::path layer =
      installed_part(record::kProbeFileName).replace_filename(record::kOpenClLayerFile);
  if (!fs::exists(layer)) return;
  append_library(variables[record::kLayersVariable] = preloadable(layer, record_folder),
                 given_libraries(options, record::kLayersVariable, ":"));
}

/// AddressSanitizer refuses to start behind a preloaded library. The probe tells it not to, by a
/// function that a program's own takes the place of. The user's options come later, and so win.
void let_sanitizer_start(const CaptureOptions& options, const fs::path& program,
                         std::map<std::string, std::string>& variables) {
  constexpr const char* kVariable = "ASAN_OPTIONS";
  if (!given_preload(options).empty() || !has_sanitizer_defaults(program)) return;
  variables[kVariable] = "verify_asan_link_order=0:" + given_value(options, kVariable);
}

/// Empty if there is none.
fs::path command_file(const CaptureOptions& options) {
  const auto own = options.environment.find("PATH");
  const char* const search_path = own == options.environment.end() ? nullptr : own->second.c_str();
  return program_file(options.command.at(0), options.directory, search_path).value_or("");
}

char mode_of(const CaptureOptions& options) {
  if (options.probe != ProbeMode::stacks) return record::kCountsMode;
  // Lifetimes make threads take turns, which a command that someone is using should be spared.
  return options.is_attached ? record::kStacksMode : record::kLifetimesMode;
}

}  // namespace

fs::path record_parent_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const auto rank = [](const char* folder) {
    struct statfs system {};
    const bool is_usable = access(folder, W_OK | X_OK) == 0 && statfs(folder, &system) == 0;
    return std::pair(is_usable, is_usable && system.f_type != TMPFS_MAGIC);
  };
  return std::ranges::max(std::array{"/tmp", "/var/tmp", "/dev/shm"}, {}, rank);
}

std::map<std::string, std::string> command_variables(const CaptureOptions& options,
                                                     const fs::path& record_folder,
                                                     const record::Key& key) {
  std::map<std::string, std::string> variables = options.environment;
  const bool has_probe = options.probe != ProbeMode::off;
  const bool has_allocator = !options.allocator.library.empty();
  const fs::path program = command_file(options);
  if ((!has_probe && !has_allocator) || !accepts_preload(program)) return variables;

  std::string preload = preloadable(
      installed_part(has_probe ? record::kProbeFileName : record::kGuardFileName), record_folder);
  if (has_probe && has_cuda_driver(options)) {
    append_library(preload, preloadable(installed_part(record::kCudaHookFile), record_folder));
  }
  if (has_probe) add_opencl_layer(options, record_folder, variables);
  if (has_probe && !has_allocator) let_sanitizer_start(options, program, variables);
  if (has_allocator) append_library(preload, preloadable(options.allocator.library, record_folder));
  if (!inherited_filters().empty()) variables[record::kFiltersVariable] = inherited_filters();
  variables[record::kPreloadVariable] = preload;
  variables[record::kSettingsVariable] = fmt::format(
      "{}:{}:{}:{}:{:016x}:{:016x}:{}", mode_of(options), options.limits.heap_bytes.value_or(0),
      options.limits.device_bytes.value_or(0), options.loop_iterations.value_or(record::kNoLoop),
      key[0], key[1], record_folder.string());
  append_library(preload, given_preload(options));
  variables[record::kLoaderVariable] = preload;
  return variables;
}

}  // namespace peakmark

#include <algorithm>
#include <fstream>
#include <peakmark/size.hpp>
#include <stdexcept>
#include <string>

#include "internal.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

fs::path& chosen_scratch_folder() {
  static fs::path folder;
  return folder;
}

std::string readable(std::uint64_t bytes) {
  return format_size(static_cast<std::int64_t>(std::min(bytes, kMaxSizeBytes)));
}

}  // namespace

void scenario::use_scratch_folder(const fs::path& folder) {
  if (!fs::is_directory(folder)) {
    throw ParameterError("The scratch folder '" + folder.string() + "' is missing. Make it first.");
  }
  chosen_scratch_folder() = fs::absolute(folder);
}

const fs::path& scratch_folder() {
  const fs::path& folder = chosen_scratch_folder();
  if (folder.empty()) throw std::logic_error("There is no scratch folder before main starts.");
  return folder;
}

// A file of its own, so that the version is known even when the case fails or is killed.
void record_library(std::string_view name, std::string_view version) {
  const fs::path path = scratch_folder() / "peakmark-libraries";
  std::ofstream file(path, std::ios::app);
  file << name << '\t' << version << '\n' << std::flush;
  if (!file) throw std::runtime_error("Cannot write " + path.string() + ". Is the disk full?");
}

void require_free_space(const fs::path& folder, std::uint64_t bytes) {
  const std::uint64_t free_bytes = fs::space(folder).available;
  if (bytes <= free_bytes) return;
  throw std::runtime_error("Not enough disk space in " + folder.string() + ": " + readable(bytes) +
                           " is needed and " + readable(free_bytes) +
                           " is free. Use a smaller size or a larger disk; TMPDIR moves scratch.");
}

void make_fixture(std::string_view name, std::uint64_t disk_bytes,
                  const std::function<void(const fs::path&)>& write) {
  const fs::path whole = scratch_folder() / name;
  if (fs::exists(whole)) return;

  const fs::path partial = fs::path(whole) += ".partial";
  fs::remove_all(partial);  // Left by a set-up that was killed.
  require_free_space(scratch_folder(), disk_bytes);
  try {
    write(partial);
    fs::rename(partial, whole);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

fs::path fixture(std::string_view name) {
  fs::path path = scratch_folder() / name;
  if (fs::exists(path)) return path;
  throw std::runtime_error("The input " + path.string() +
                           " is missing. Run --peakmark_setup first, with the same parameters.");
}

}  // namespace peakmark

#include "destination.hpp"

#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

namespace peakmark::copy {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = ".peakmark-copy";

std::string marker_text(const fs::path& folder, bool is_sealed) {
  return (is_sealed ? "finished " : "started ") + fs::canonical(folder).string() + "\n";
}

void write_marker(const fs::path& folder, bool is_sealed) {
  std::ofstream file(folder / kMarker);
  file << marker_text(folder, is_sealed);
  file.close();
  if (file) return;
  throw std::runtime_error("Cannot write in " + folder.string() +
                           ". Check its permissions and free space.");
}

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument(reason + ", so it is left alone. Name a new or empty folder.");
}

bool has_our_name(const std::string& name, int depth) {
  if (depth == 0) return name == kMarker || name == "zarr.json" || name == "c";
  return name.find_first_not_of("0123456789") == std::string::npos;
}

void require_ours(const fs::path& folder) {
  std::ifstream file(folder / kMarker);
  const std::string marker(std::istreambuf_iterator<char>(file), {});
  const bool is_sealed = marker == marker_text(folder, true);
  if (!is_sealed && marker != marker_text(folder, false)) {
    refuse("it holds files that this scenario did not write there");
  }

  const fs::file_time_type sealed_at = fs::last_write_time(folder / kMarker);
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->is_symlink() || !has_our_name(entry->path().filename(), entry.depth()) ||
        (is_sealed && entry->last_write_time() > sealed_at)) {
      refuse(entry->path().string() + " was added or changed after the last copy");
    }
  }
}

}  // namespace

void claim_destination(const fs::path& folder) {
  if (fs::exists(fs::symlink_status(folder)) && !fs::is_directory(folder)) {
    refuse("it is not a folder");
  }
  fs::create_directories(folder);
  if (!fs::is_empty(folder)) require_ours(folder);
  write_marker(folder, false);
  // The metadata is removed first and written last, so half a copy never reads as an array.
  fs::remove(folder / "zarr.json");
  fs::remove_all(folder / "c");
}

void seal_destination(const fs::path& folder) { write_marker(folder, true); }

Seal seal_of(const fs::path& folder) { return {folder / kMarker, marker_text(folder, true)}; }

bool folders_overlap(const fs::path& first, const fs::path& second) {
  // Appending nothing gives both exactly one final slash.
  const std::string left = fs::weakly_canonical(fs::absolute(first)) / "";
  const std::string right = fs::weakly_canonical(fs::absolute(second)) / "";
  return left.starts_with(right) || right.starts_with(left);
}

}  // namespace peakmark::copy

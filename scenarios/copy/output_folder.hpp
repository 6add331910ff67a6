// The folder that a copy writes to. Repeats must replace it, but only while it is still ours: a
// marker file in it says where it was written and whether it was finished.
#pragma once

#include <peakmark/parameter.hpp>
#include <string>

#include "common/file.hpp"

namespace peakmark::copy {

inline constexpr const char* kMarker = ".peakmark-copy";

/// Once the marker is sealed, a change in the folder makes it the user's.
inline std::string marker_text(const fs::path& folder, bool is_sealed) {
  return (is_sealed ? "finished " : "started ") + fs::canonical(folder).string() + "\n";
}

inline bool folders_overlap(const fs::path& first, const fs::path& second) {
  // Appending nothing gives both exactly one final slash.
  const std::string left = fs::weakly_canonical(fs::absolute(first)) / "";
  const std::string right = fs::weakly_canonical(fs::absolute(second)) / "";
  return left.starts_with(right) || right.starts_with(left);
}

[[noreturn]] inline void refuse(const TextParameter& dest, const std::string& reason) {
  dest.reject(reason + ", so it is left alone. Name a new or empty folder.");
}

inline bool has_our_name(const std::string& name, int depth) {
  if (depth == 0) return name == kMarker || name == "zarr.json" || name == "c";
  return name.find_first_not_of("0123456789") == std::string::npos;
}

inline void require_ours(const TextParameter& dest, const fs::path& folder) {
  const std::string marker = read_text(folder / kMarker);
  const bool is_sealed = marker == marker_text(folder, true);
  if (!is_sealed && marker != marker_text(folder, false)) {
    refuse(dest, "it holds files that this scenario did not write there");
  }

  const fs::file_time_type sealed_at = fs::last_write_time(folder / kMarker);
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->is_symlink() || !has_our_name(entry->path().filename(), entry.depth()) ||
        (is_sealed && entry->last_write_time() > sealed_at)) {
      refuse(dest, entry->path().string() + " was added or changed after the last copy");
    }
  }
}

/// Leaves `folder` empty but for its marker. Rejects `dest`, with nothing changed, if it overlaps
/// the source, or holds anything but an earlier copy that nobody has moved, added to or edited.
inline void claim_folder(const TextParameter& dest, const fs::path& folder,
                         const fs::path& source) {
  if (folders_overlap(folder, source)) {
    dest.reject("it overlaps the source. Name a folder apart from it.");
  }
  if (fs::exists(fs::symlink_status(folder)) && !fs::is_directory(folder)) {
    refuse(dest, "it is not a folder");
  }
  fs::create_directories(folder);
  if (!fs::is_empty(folder)) require_ours(dest, folder);
  write_file(folder / kMarker, marker_text(folder, false));
  // The metadata is removed first and written last, so half a copy never reads as an array.
  fs::remove(folder / "zarr.json");
  fs::remove_all(folder / "c");
}

}  // namespace peakmark::copy

// The folder that a copy writes to. Repeats must replace it, but only while it is still ours: a
// marker file in it says where it was written and whether it was finished.
#pragma once

#include <filesystem>
#include <string>

namespace peakmark::copy {

/// Leaves `folder` empty but for its marker. Throws std::invalid_argument, with nothing changed,
/// if it holds anything other than an earlier copy that nobody has moved, added to or edited.
void claim_destination(const std::filesystem::path& folder);

/// From now on, a change in the folder makes it the user's.
void seal_destination(const std::filesystem::path& folder);

/// What seal_destination writes, for a copy that another program finishes.
struct Seal {
  std::filesystem::path file;
  std::string text;
};
[[nodiscard]] Seal seal_of(const std::filesystem::path& folder);

/// Whether the two are the same folder, or one is inside the other, after following links.
[[nodiscard]] bool folders_overlap(const std::filesystem::path& first,
                                   const std::filesystem::path& second);

}  // namespace peakmark::copy

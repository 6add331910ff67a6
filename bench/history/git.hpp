#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "history/history.hpp"

namespace peakmark {

/// Runs git without hooks, and gives its output without the last newline. Throws InputError.
std::string run_git(const std::vector<std::string>& arguments,
                    const std::filesystem::path& folder = {});

[[nodiscard]] std::vector<std::string> words_in(const std::string& text);

// The repository around the current folder may be shallow, another project's or not there at all,
// so each of these gives what it can.

/// Notes the date of the entry's commit, and how it is related to its parents and to the track's
/// commits. A later reader may have no repository to ask.
void note_lineage(const Track& track, Entry& entry);

/// From each of the track's commits to the nearest of the others that descend from it.
[[nodiscard]] std::set<CommitLink> links_among(const Track& track);

}  // namespace peakmark

#pragma once

#include <filesystem>

#include "history/history.hpp"

namespace peakmark {

/// Every track's medians and acceptances; no results file is opened. A file that cannot be read
/// is listed in `skipped`. Throws InputError if `folder` is no folder.
[[nodiscard]] History read_history(const std::filesystem::path& folder);

/// Keeps the tracks of this suite and machine; an empty name is any. Throws InputError if that
/// leaves none of those that there were.
void keep_tracks(History& history, const TrackName& wanted);

/// The tracks of one suite, if it has any yet.
[[nodiscard]] History read_suite_history(const std::filesystem::path& history,
                                         const std::string& suite);

/// Stores one of the track's entries, with the results that it sums up. Throws InputError.
void store_entry(const std::filesystem::path& history, const Track& track, const Entry& entry,
                 const Results& results);

[[nodiscard]] bool is_stored(const std::filesystem::path& history, const std::string& suite,
                             const std::string& id);

/// Throws InputError.
void store_acceptance(const std::filesystem::path& history, const Track& track,
                      const Acceptance& acceptance);

}  // namespace peakmark

#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "history/history.hpp"
#include "model/json_writer.hpp"

// Where a history's files lie, and how they get there.

namespace peakmark {

// A file's name is an id and one of these.
inline constexpr std::string_view kNightSuffix = ".night.json";
inline constexpr std::string_view kResultsSuffix = ".results.json";
inline constexpr std::string_view kAcceptanceSuffix = ".accept.json";

[[nodiscard]] std::filesystem::path suite_folder(const std::string& suite);

/// SUITE/MACHINE in plain characters. Two tracks may share it: the files say whose they are.
[[nodiscard]] std::filesystem::path track_folder(const TrackName& name);

[[nodiscard]] std::filesystem::path file_of(const std::filesystem::path& history,
                                            const TrackName& track, std::string id,
                                            std::string_view suffix);

/// Makes the folder for all that is not finished, which git and the history's readers ignore.
[[nodiscard]] std::filesystem::path unfinished_folder(const std::filesystem::path& history);

/// Throws InputError.
void make_folder(const std::filesystem::path& folder);

/// Writes a draft in `drafts`, flushes it to the disk and renames it, so that neither a kill, a
/// full disk nor a power cut leaves part of a file at `path`. Throws InputError.
void write_durably(const std::filesystem::path& path, const std::filesystem::path& drafts,
                   const std::function<void(const TextSink&)>& produce);

}  // namespace peakmark

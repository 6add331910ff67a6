#pragma once

#include <filesystem>
#include <optional>

#include "model/recovery_folder.hpp"

// The results of a `profile` that has not ended. Reading them does not pause its job.

namespace peakmark {

/// Nothing before the first sample, or once the folder has gone.
[[nodiscard]] std::optional<Results> read_running(const LeftFolder& folder);

/// The folder of the latest profile that is running into this file, if there is one.
[[nodiscard]] std::optional<LeftFolder> running_into(const std::filesystem::path& results_file);

/// What that profile has measured so far. Nothing if there is none, so that the file is to be read.
[[nodiscard]] std::optional<Results> results_so_far(const std::filesystem::path& results_file);

/// That, or else the file.
[[nodiscard]] Results read_results_so_far(const std::filesystem::path& results_file);

}  // namespace peakmark

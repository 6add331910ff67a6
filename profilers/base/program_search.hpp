#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace peakmark {

/// The file that exec would run from `directory`, which is empty for the current one. A name with a
/// slash is taken as it is, whether or not it exists. Any other is looked up in `search_path`, or
/// else in PATH.
[[nodiscard]] std::optional<std::filesystem::path> program_file(
    const std::string& name, const std::filesystem::path& directory = {},
    const char* search_path = nullptr);

/// The errno that exec would give for the file's type and permissions, or 0.
[[nodiscard]] int execution_error(const std::filesystem::path& file);

}  // namespace peakmark

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "profile/capture_options.hpp"
#include "record/cipher.hpp"

namespace peakmark {

/// Where to make the folder for records: $TMPDIR if it is set, and otherwise a disk if there is
/// one, since the kernel can write those pages out.
[[nodiscard]] std::filesystem::path record_parent_folder();

/// The variables to set for the command: the user's, and those that load the probe and the
/// allocator. It may put links in `record_folder`.
[[nodiscard]] std::map<std::string, std::string> command_variables(
    const CaptureOptions& options, const std::filesystem::path& record_folder,
    const record::Key& key);

}  // namespace peakmark

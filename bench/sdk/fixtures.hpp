#pragma once

#include <filesystem>

namespace peakmark::scenario {

/// Sets what scratch_folder() gives. Throws ParameterError if it is not a folder.
void use_scratch_folder(const std::filesystem::path& folder);

}  // namespace peakmark::scenario

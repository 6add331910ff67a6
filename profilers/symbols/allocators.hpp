#pragma once

#include <filesystem>
#include <string_view>

#include "profile/allocator.hpp"

namespace peakmark {

/// Finds one of kAllocatorNames. Throws InputError, with the package to install, if it is missing.
[[nodiscard]] Allocator find_allocator(std::string_view name);

/// Names the allocator in a library that defines `malloc`. An unknown one gets the file's name.
[[nodiscard]] Allocator identify_allocator(const std::filesystem::path& library);

}  // namespace peakmark

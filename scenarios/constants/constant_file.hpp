// A file of constants: the 8 bytes "CONSTS01", each constant after the zeros that align it, the
// offset and size of each, and their count. Numbers have 64 bits, in the machine's byte order.
#pragma once

#include <cstdint>
#include <filesystem>

#include "model.hpp"
#include "residency.hpp"

namespace peakmark::constants {

/// Each writer returns the RSS at the moment when it held the most.
using Writer = Residency (*)(const Model& model, std::uint64_t alignment,
                             const std::filesystem::path& path);

/// Appends everything to one growing buffer, and writes that.
Residency write_buffered(const Model& model, std::uint64_t alignment,
                         const std::filesystem::path& path);
Residency write_streamed(const Model& model, std::uint64_t alignment,
                         const std::filesystem::path& path);
/// Maps the whole file, and copies into it.
Residency write_mapped(const Model& model, std::uint64_t alignment,
                       const std::filesystem::path& path);

/// No less than the size of the file.
[[nodiscard]] double most_file_bytes(const Sizes& sizes, std::uint64_t alignment);

/// Follows the file's own offsets, and fails the case unless every byte of it is right.
void check_file(const Model& model, std::uint64_t alignment, const std::filesystem::path& path);

}  // namespace peakmark::constants

// NumPy's .npy format, version 1.0.
#pragma once

#include <filesystem>

#include "array.hpp"

namespace peakmark::npy {

/// Writes contiguous memory as it is, and gathers a strided array one block at a time.
void save_streaming(const Array& array, const std::filesystem::path& path);

/// Gathers the whole array into a second copy, and writes that.
void save_buffered(const Array& array, const std::filesystem::path& path);

/// Reads the file one block at a time, and fails the case unless each element has its value.
void check_saved(const Array& array, const std::filesystem::path& path);

}  // namespace peakmark::npy

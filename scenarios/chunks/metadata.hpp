// A Zarr v3 array's zarr.json.
#pragma once

#include <filesystem>
#include <string>

#include "grid.hpp"

namespace peakmark::chunks {

/// The level at which chunks are written.
inline constexpr int kZstdLevel = 1;

struct Array {
  std::filesystem::path folder;
  Grid grid;
  /// An array with no dimensions has the grid of one with a single element.
  bool is_scalar = false;
  bool is_zstd = false;
  bool is_big_endian = false;
  bool has_v2_keys = false;
  char key_separator = '/';
  /// The first bytes of the fill value as it is stored. The rest are 0.
  std::string fill_bytes;
  /// The members that a copy inherits unchanged, as a JSON object.
  std::string element_json = R"({"data_type": "uint8", "fill_value": 0})";
};

/// Throws std::runtime_error for what is not an array, or not one that can be read here.
[[nodiscard]] Array read_metadata(const std::filesystem::path& folder);

void write_metadata(const Array& array);

}  // namespace peakmark::chunks

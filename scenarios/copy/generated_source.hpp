// The array that is copied when the user names none: bytes that zstd halves, in one dimension.
#pragma once

#include <cstdint>
#include <string>

#include "chunks/metadata.hpp"

namespace peakmark::copy {

using namespace chunks;

/// Its metadata, without a folder.
[[nodiscard]] Array plan_source(std::uint64_t bytes, std::uint64_t chunk_bytes, bool is_zstd);

/// Makes the array's folder and all in it, with the checksum of what it was meant to hold.
void generate_source(const Array& array);

[[nodiscard]] std::string recorded_checksum(const Array& array);

}  // namespace peakmark::copy

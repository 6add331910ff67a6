// Zarr's data types of fixed size. A copy moves elements unchanged, so it needs only their size
// and the bytes of the fill value. All throw std::runtime_error, or the JSON library's errors.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace peakmark::chunks {

/// Zarr writes a data type, a codec or a grid as a name, or as {"name":, "configuration":}.
[[nodiscard]] std::string extension_name(const nlohmann::json& extension);
[[nodiscard]] nlohmann::json configuration_of(const nlohmann::json& extension);

[[nodiscard]] std::uint64_t item_bytes_of(const nlohmann::json& data_type);

/// The first bytes of one stored element. The rest are 0, and are left out because an element can
/// be as large as a chunk.
[[nodiscard]] std::string encode_fill_value(const nlohmann::json& data_type,
                                            const nlohmann::json& fill_value, bool is_big_endian);

}  // namespace peakmark::chunks

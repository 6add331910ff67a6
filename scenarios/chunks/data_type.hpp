// Zarr's data types of fixed size. A copy moves elements unchanged, so it needs only their size
// and the bytes of the fill value. All throw std::runtime_error, or the JSON library's errors.
#pragma once

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace peakmark::chunks {

using nlohmann::json;

inline constexpr std::uint64_t kMaxItemBytes = std::uint64_t{1} << 40;

/// Zarr writes a data type, a codec or a grid as a name, or as {"name":, "configuration":}.
inline std::string extension_name(const json& extension) {
  return extension.is_string() ? extension : extension.at("name");
}

inline json configuration_of(const json& extension) {
  return extension.is_string() ? json::object() : extension.value("configuration", json::object());
}

inline std::optional<std::uint64_t> read_unsigned(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// A record's fields are data types in their turn.
inline std::uint64_t item_bytes_of(const json& data_type);
inline std::string encode_fill_value(const json& data_type, const json& fill_value,
                                     bool is_big_endian);

/// 0 if it is unknown or varies.
inline std::uint64_t size_by_name(const std::string& name, const json& configuration) {
  if (name == "bool") return 1;
  if (name == "fixed_length_utf32" || name == "null_terminated_bytes" || name == "raw_bytes") {
    return configuration.at("length_bytes");
  }
  if (name == "structured" || name == "struct") {
    std::uint64_t bytes = 0;
    for (const json& field : configuration.at("fields")) {
      bytes += item_bytes_of(field.is_array() ? field.at(1) : field.at("data_type"));
    }
    return bytes;
  }
  // The other names end in their number of bits. Raw bits, as in r24, may have any number.
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::string kind = name.substr(0, digits);
  const std::uint64_t bits = read_unsigned(name.substr(digits), 10).value_or(0);
  const bool is_word = bits == 8 || bits == 16 || bits == 32 || bits == 64;
  const bool is_known =
      (kind == "r" && bits % 8 == 0) || ((kind == "int" || kind == "uint") && is_word) ||
      (kind == "float" && is_word && bits != 8) || name == "complex64" || name == "complex128" ||
      name == "numpy.datetime64" || name == "numpy.timedelta64";
  return is_known ? bits / 8 : 0;
}

[[noreturn]] inline void refuse_fill(const json& value) {
  throw std::runtime_error("its fill value " + value.dump() + " does not suit its data type.");
}

inline std::string encode_word(std::uint64_t word, std::uint64_t bytes, bool is_big_endian) {
  std::string encoded;
  for (std::uint64_t i = 0; i < bytes; ++i) encoded += static_cast<char>(word >> (8 * i));
  if (is_big_endian) std::ranges::reverse(encoded);
  return encoded;
}

/// IEEE binary16, rounded to nearest even.
inline std::uint64_t half_bits(double value) {
  if (std::isnan(value)) return 0x7e00;
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::abs(value) >= 65520) return sign | 0x7c00;
  const int exponent = std::max(std::ilogb(value), -14);
  const double significand = std::nearbyint(std::ldexp(std::abs(value), 10 - exponent));
  // The significand's leading 1 carries into the exponent field.
  return sign | static_cast<std::uint64_t>((exponent + 14) * 1024 + significand);
}

inline std::uint64_t float_bits(const json& value, std::uint64_t bytes) {
  using Limits = std::numeric_limits<double>;
  double number = 0;
  if (value.is_number()) {
    number = value;
  } else if (const std::string text = value; text == "NaN") {
    number = Limits::quiet_NaN();
  } else if (text == "Infinity" || text == "-Infinity") {
    number = text == "Infinity" ? Limits::infinity() : -Limits::infinity();
  } else {
    const auto bits = text.starts_with("0x") ? read_unsigned(text.substr(2), 16) : std::nullopt;
    if (!bits) refuse_fill(value);
    return *bits;
  }
  if (bytes == 2) return half_bits(number);
  if (bytes == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  return std::bit_cast<std::uint64_t>(number);
}

inline std::uint64_t integer_bits(const json& value) {
  if (value.is_boolean()) return value == true ? 1 : 0;
  if (value == "NaT") return std::uint64_t{1} << 63;
  if (!value.is_number_integer()) refuse_fill(value);
  return value;  // A negative one wraps to its two's complement.
}

inline std::string encode_utf32(const std::string& text, bool is_big_endian) {
  std::string encoded;
  for (const char32_t code : utf8::utf8to32(text)) encoded += encode_word(code, 4, is_big_endian);
  return encoded;
}

inline std::string decode_base64(const json& value) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int bit_count = 0;
  for (const char digit : value.get_ref<const std::string&>()) {
    if (digit == '=') break;
    if (kDigits.find(digit) == std::string_view::npos) refuse_fill(value);
    bits = (bits << 6) | kDigits.find(digit);
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes += static_cast<char>(bits >> bit_count);
  }
  return bytes;
}

inline std::string encode_fields(const json& fields, const json& value, bool is_big_endian) {
  std::string encoded;
  std::uint64_t offset = 0;
  for (const json& field : fields) {
    const json& type = field.is_array() ? field.at(1) : field.at("data_type");
    const std::string name = field.is_array() ? field.at(0) : field.at("name");
    encoded.resize(offset);
    encoded += encode_fill_value(type, value.at(name), is_big_endian);
    offset += item_bytes_of(type);
  }
  return encoded;
}

inline std::string encode(const json& data_type, const json& value, bool is_big_endian) {
  const std::string name = extension_name(data_type);
  const std::uint64_t bytes = item_bytes_of(data_type);
  if (name.starts_with("float")) return encode_word(float_bits(value, bytes), bytes, is_big_endian);
  if (name.starts_with("complex")) {
    return encode_word(float_bits(value.at(0), bytes / 2), bytes / 2, is_big_endian) +
           encode_word(float_bits(value.at(1), bytes / 2), bytes / 2, is_big_endian);
  }
  if (name == "bool" || name.starts_with("int") || name.starts_with("uint") ||
      name.starts_with("numpy.")) {
    return encode_word(integer_bits(value), bytes, is_big_endian);
  }
  if (name == "fixed_length_utf32") return encode_utf32(value, is_big_endian);
  if (value.is_object()) {
    return encode_fields(configuration_of(data_type).at("fields"), value, is_big_endian);
  }
  if (!value.is_array()) return decode_base64(value);
  std::string encoded;
  for (const json& byte : value) encoded += encode_word(integer_bits(byte), 1, false);
  return encoded;
}

inline std::uint64_t item_bytes_of(const json& data_type) {
  const std::string name = extension_name(data_type);
  const std::uint64_t bytes = size_by_name(name, configuration_of(data_type));
  if (bytes > 0 && bytes <= kMaxItemBytes) return bytes;
  throw std::runtime_error("its data type '" + name +
                           "' is not supported. Use one of NumPy's types of fixed size.");
}

/// The first bytes of one stored element. The rest are 0, and are left out because an element can
/// be as large as a chunk.
inline std::string encode_fill_value(const json& data_type, const json& fill_value,
                                     bool is_big_endian) {
  std::string encoded = encode(data_type, fill_value, is_big_endian);
  if (encoded.size() > item_bytes_of(data_type)) refuse_fill(fill_value);
  encoded.resize(encoded.find_last_not_of('\0') + 1);
  return encoded;
}

}  // namespace peakmark::chunks

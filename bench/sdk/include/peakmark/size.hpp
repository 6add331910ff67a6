// Sizes in bytes, as people type and read them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace peakmark {

/// The largest size, so that every size also fits a signed metric.
inline constexpr std::uint64_t kMaxSizeBytes = std::numeric_limits<std::int64_t>::max();

namespace size_detail {

/// Exactly digits * 10^exponent, however long.
struct Decimal {
  std::string digits;
  std::int64_t exponent = 0;
};

struct Reading {
  std::uint64_t bytes = 0;
  const char* fault = nullptr;
};

constexpr bool has_digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && text[index] >= '0' && text[index] <= '9';
}

inline std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// An underscore counts only between two digits.
inline std::string take_digits(std::string_view& text) {
  std::string digits;
  while (has_digit_at(text, 0)) {
    digits += text.front();
    text.remove_prefix(has_digit_at(text, 2) && text[1] == '_' ? 2 : 1);
  }
  return digits;
}

/// An "e" with no digit after it is left alone: it is the unit exbibytes.
inline std::int64_t take_exponent(std::string_view& text) {
  const bool negative = text.starts_with("e-");
  const std::size_t start = negative || text.starts_with("e+") ? 2 : 1;
  if (!text.starts_with('e') || !has_digit_at(text, start)) return 0;
  text.remove_prefix(start);
  std::int64_t value = 0;
  for (const char digit : take_digits(text)) {
    value = std::min<std::int64_t>(value * 10 + (digit - '0'), 1'000'000'000'000);
  }
  return negative ? -value : value;
}

inline Decimal take_number(std::string_view& text) {
  Decimal number{take_digits(text)};
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string fraction = take_digits(text);
    number.digits += fraction;
    number.exponent -= static_cast<std::int64_t>(fraction.size());
  }
  number.exponent += take_exponent(text);
  return number;
}

inline void multiply(Decimal& number, int factor) {
  int carry = 0;
  for (std::size_t i = number.digits.size(); i-- > 0;) {
    carry += (number.digits[i] - '0') * factor;
    number.digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  number.digits.insert(0, std::to_string(carry));
}

inline Reading whole_bytes(const Decimal& number, bool may_round) {
  const std::size_t first = number.digits.find_first_not_of('0');
  if (first == std::string::npos) return {};
  const std::string_view digits = std::string_view(number.digits).substr(first);
  const std::int64_t whole_count = static_cast<std::int64_t>(digits.size()) + number.exponent;
  if (whole_count <= 0) return {.fault = "it is less than one byte. Write 0 or off for none"};

  const auto point = static_cast<std::size_t>(whole_count);
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < point; ++i) {
    const auto digit = static_cast<std::uint64_t>(i < digits.size() ? digits[i] - '0' : 0);
    if (bytes > (kMaxSizeBytes - digit) / 10) return {.fault = "it is too large. Stay below 8EiB"};
    bytes = bytes * 10 + digit;
  }
  if (!may_round && digits.find_first_not_of('0', point) != std::string_view::npos) {
    return {.fault = "it is not a whole number of bytes. Add a unit, as in 1.5GiB"};
  }
  return {.bytes = bytes};
}

inline Reading read(std::string_view typed) {
  std::string lower(trim(typed));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  std::string_view text = lower;
  if (text == "off") return {};
  if (text.starts_with('-')) return {.fault = "it is negative. Write 0 or off for none"};

  Decimal number = take_number(text);
  if (number.digits.empty()) {
    return {.fault = "it does not start with a number. Write it as in 64MiB, 70GB, 1e9 or off"};
  }
  if (text.starts_with(',')) {
    return {.fault = "a comma is ambiguous. Write a fraction as 1.5GiB and thousands as 1_500"};
  }
  const std::string_view unit = trim(text);
  if (unit.empty() || unit == "b") return whole_bytes(number, false);

  const std::size_t prefix = std::string_view("kmgtpe").find(unit.front());
  const std::string_view rest = unit.substr(1);
  const bool binary = rest.empty() || rest == "i" || rest == "ib";
  if (prefix == std::string_view::npos || (!binary && rest != "b")) {
    return {.fault = "its unit is unknown. Use B, KiB, MiB, GiB, TiB, or decimal kB, MB, GB, TB"};
  }
  for (std::size_t i = 0; i <= prefix; ++i) multiply(number, binary ? 1024 : 1000);
  return whole_bytes(number, true);
}

}  // namespace size_detail

/// Reads 64MiB, "64 mib", 1.5GiB, 70GB (decimal), 64M (binary), 1e9, 1_000_000, and off (0).
/// A fraction of a unit is rounded down to whole bytes. Throws std::invalid_argument.
inline std::uint64_t parse_size(std::string_view text) {
  const size_detail::Reading reading = size_detail::read(text);
  if (reading.fault == nullptr) return reading.bytes;
  throw std::invalid_argument("'" + std::string(text) + "' is not a size: " + reading.fault + ".");
}

/// As parse_size, with nullopt for text that is not a size.
inline std::optional<std::uint64_t> try_parse_size(std::string_view text) {
  const size_detail::Reading reading = size_detail::read(text);
  if (reading.fault != nullptr) return std::nullopt;
  return reading.bytes;
}

/// "512 B", "64.0 MiB", "-1.5 GiB".
inline std::string format_size(std::int64_t bytes) {
  constexpr std::array kUnits = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  const auto bits = static_cast<std::uint64_t>(bytes);
  const std::uint64_t magnitude = bytes < 0 ? 0 - bits : bits;
  if (magnitude < 1024) return std::to_string(bytes) + " B";

  std::uint64_t unit = 1024;
  for (std::size_t index = 0;; ++index, unit *= 1024) {
    const std::uint64_t tenths = magnitude / unit * 10 + (magnitude % unit * 10 + unit / 2) / unit;
    if (tenths >= 10240) continue;
    return std::string(bytes < 0 ? "-" : "") + std::to_string(tenths / 10) + "." +
           std::to_string(tenths % 10) + kUnits.at(index);
  }
}

}  // namespace peakmark

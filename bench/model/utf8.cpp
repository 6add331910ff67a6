#include "model/utf8.hpp"

#include <array>
#include <bit>

namespace peakmark {

Character take_character(std::string_view& text) {
  const std::string_view all = text;
  const auto lead = static_cast<unsigned char>(all[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return {lead, all.substr(0, 1)};

  constexpr Character kInvalid{kReplacementCode, kReplacementText};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > all.size()) return kInvalid;
  char32_t code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto byte = static_cast<unsigned char>(all[i]);
    if ((byte & 0xC0) != 0x80) return kInvalid;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kLowestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLowestOfLength[length] || code > 0x10FFFF || is_surrogate) return kInvalid;
  text.remove_prefix(length - 1);
  return {code, all.substr(0, length)};
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) text += take_character(bytes).text;
  return text;
}

}  // namespace peakmark

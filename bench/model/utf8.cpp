#include "model/utf8.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace peakmark {
namespace {

void append_character(char32_t code, std::string& text) {
  const int followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLeads[followers] | code >> 6 * followers);
  for (int i = followers; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

/// The byte that the text's first two characters spell, if they spell one that could be stray.
std::optional<char> spelled_byte(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  if (text.size() < 2) return std::nullopt;
  const std::size_t high = kDigits.find(text[0], 8);
  const std::size_t low = kDigits.find(text[1]);
  if (high == kDigits.npos || low == kDigits.npos) return std::nullopt;
  return static_cast<char>(high << 4 | low);
}

}  // namespace

Character take_character(std::string_view& text) {
  const std::string_view all = text;
  const auto lead = static_cast<unsigned char>(all[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return {lead, all.substr(0, 1)};

  const Character invalid{kReplacementCode, kReplacementText, lead};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > all.size()) return invalid;
  char32_t code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto byte = static_cast<unsigned char>(all[i]);
    if ((byte & 0xC0) != 0x80) return invalid;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kLowestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLowestOfLength[length] || code > 0x10FFFF || is_surrogate) return invalid;
  text.remove_prefix(length - 1);
  return {code, all.substr(0, length)};
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) text += take_character(bytes).text;
  return text;
}

std::string spell_bytes(std::string_view bytes) {
  std::string text;
  const auto spell = [&](unsigned char byte) {
    text += fmt::format("{}{:02x}", kReplacementText, byte);
  };
  while (!bytes.empty()) {
    const Character next = take_character(bytes);
    if (next.stray_byte) {
      spell(*next.stray_byte);
    } else if (next.code == kReplacementCode && spelled_byte(bytes)) {
      for (const char byte : next.text) spell(byte);
    } else {
      text += next.text;
    }
  }
  return text;
}

std::string unspell_bytes(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find(kReplacementText)) != text.npos;) {
    const std::size_t end = at + kReplacementText.size();
    const std::optional<char> byte = spelled_byte(text.substr(end));
    bytes += text.substr(0, byte ? at : end);
    if (byte) bytes += *byte;
    text.remove_prefix(byte ? end + 2 : end);
  }
  return bytes.append(text);
}

// Not iconv, whose UTF-16 is a module that small systems leave out.
std::optional<std::string> from_utf16(std::string_view bytes) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  const std::size_t high = bytes.starts_with("\xFF\xFE") ? 1 : 0;
  const auto unit_at = [&](std::size_t i) -> char32_t {
    if (i >= bytes.size()) return 0;
    return static_cast<unsigned char>(bytes[i + high]) << 8 |
           static_cast<unsigned char>(bytes[i + 1 - high]);
  };
  std::string text;
  for (std::size_t i = 2; i < bytes.size(); i += 2) {
    char32_t code = unit_at(i);
    if (code >= 0xD800 && code <= 0xDFFF) {
      const char32_t low = unit_at(i += 2);
      if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return std::nullopt;
      code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    append_character(code, text);
  }
  return text;
}

}  // namespace peakmark

#include "model/utf8.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <utf8cpp/utf8.h>

namespace peakmark {
namespace {

/// The byte that the text's first two characters spell, if they spell one that could be stray.
std::optional<char> spelled_byte(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  if (text.size() < 2) return std::nullopt;
  const std::size_t high = kHexDigits.find(text[0], 8);
  const std::size_t low = kHexDigits.find(text[1]);
  if (high == kHexDigits.npos || low == kHexDigits.npos) return std::nullopt;
  return static_cast<char>(high << 4 | low);
}

}  // namespace

Character take_character(std::string_view& text) {
  const std::string_view head = text.substr(0, 4);
  Character next{kReplacementCode, kReplacementText};
  const auto* end = head.begin();
  if (utf8::find_invalid(head.begin(), head.end()) == head.begin()) {
    next.stray_byte = *end++;
  } else {
    next.code = utf8::unchecked::next(end);
    next.text = {head.begin(), end};
  }
  text.remove_prefix(static_cast<std::size_t>(end - head.begin()));
  return next;
}

bool is_utf8(std::string_view bytes) { return utf8::is_valid(bytes.begin(), bytes.end()); }

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) text += take_character(bytes).text;
  return text;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [character, bytes, stray_byte] = take_character(text);
    const std::uint32_t code = stray_byte ? *stray_byte : character;
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (stray_byte || code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += reorders ? fmt::format("\\u{:04x}", code) : bytes;
    }
  }
  return result;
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

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t unused = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &from, &unread, &to, &unused);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - unused);
  return text;
}

}  // namespace peakmark

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace peakmark {

inline constexpr char32_t kReplacementCode = 0xFFFD;
inline constexpr std::string_view kReplacementText = "\xEF\xBF\xBD";

struct Character {
  char32_t code;
  std::string_view text;                    ///< Always valid UTF-8.
  std::optional<unsigned char> stray_byte;  ///< If it stands for one.
};

/// Removes the first character from a text that is not empty. A byte that is no part of valid
/// UTF-8 becomes the replacement character.
Character take_character(std::string_view& text);

[[nodiscard]] bool is_utf8(std::string_view bytes);
[[nodiscard]] std::string valid_utf8(std::string_view bytes);

/// Users' text with each control character, newlines too, spelled out as in \x1b.
[[nodiscard]] std::string printable(std::string_view text);

/// Valid UTF-8 that still tells any two texts apart: each byte that is no part of a character is
/// spelled as the replacement character and two hexadecimal digits.
[[nodiscard]] std::string spell_bytes(std::string_view bytes);
[[nodiscard]] std::string unspell_bytes(std::string_view text);

/// Empty if the bytes are not valid in that encoding, which iconv names.
[[nodiscard]] std::optional<std::string> to_utf8(std::string bytes, const char* encoding);

}  // namespace peakmark

#include "present/wording/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cwchar>

namespace peakmark {
namespace {

std::size_t width_of(char32_t code) {
  if (code < 0x300) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

/// Keeps `tail_share` of the room for the end of the text.
std::string with_gap(std::string_view text, std::size_t width, double tail_share) {
  std::string whole = printable(text);
  const std::size_t whole_width = display_width(whole);
  if (whole_width <= width) return whole;
  const std::size_t kept = std::max<std::size_t>(width, 3) - 3;
  const auto head_width = static_cast<std::size_t>(static_cast<double>(kept) * (1 - tail_share));
  std::string head;
  std::string tail;
  std::size_t column = 0;
  for (std::string_view rest = whole; !rest.empty();) {
    const auto [code, bytes, stray_byte] = take_character(rest);
    if (column >= whole_width - (kept - head_width)) tail += bytes;
    column += width_of(code);
    if (column <= head_width) head += bytes;
  }
  return head + "..." + tail;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text).code);
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  return with_gap(text, width, 0.5);
}

std::string cut_short(std::string_view text, std::size_t width) { return with_gap(text, width, 0); }

}  // namespace peakmark

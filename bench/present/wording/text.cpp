#include "present/wording/text.hpp"

#include <fmt/core.h>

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

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text).code);
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  std::string whole = printable(text);
  const std::size_t whole_width = display_width(whole);
  if (whole_width <= width) return whole;
  const std::size_t kept = std::max<std::size_t>(width, 3) - 3;
  std::string head;
  std::string tail;
  std::size_t column = 0;
  for (std::string_view rest = whole; !rest.empty();) {
    const auto [code, bytes, stray_byte] = take_character(rest);
    if (column >= whole_width - (kept - kept / 2)) tail += bytes;
    column += width_of(code);
    if (column <= kept / 2) head += bytes;
  }
  return head + "..." + tail;
}

}  // namespace peakmark

#include "formats/frame_name.hpp"

#include <fmt/core.h>

#include "model/utf8.hpp"

namespace peakmark {

std::string frame_name(const Frame& frame) {
  if (!frame.function.empty()) return valid_utf8(frame.function);
  const std::string module = frame.module.substr(frame.module.rfind('/') + 1);
  return fmt::format("{}+{:#x}", module.empty() ? "[unknown]" : valid_utf8(module), frame.offset);
}

std::string on_one_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const Character character = take_character(text);
    const auto code = static_cast<std::uint32_t>(character.code);
    if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      line += fmt::format("\\x{:02x}", code);
    } else {
      line += character.text;
    }
  }
  return line;
}

}  // namespace peakmark

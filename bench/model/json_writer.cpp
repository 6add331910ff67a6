#include "model/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "model/utf8.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kPieceBytes = 1 << 16;

}  // namespace

void write_to_stdout(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

JsonWriter& JsonWriter::begin(char opener, char closer, Layout layout) {
  start_item();
  buffer_ += opener;
  if (!levels_.empty() && levels_.back().layout == Layout::one_line) layout = Layout::one_line;
  levels_.push_back({closer, layout});
  return *this;
}

void JsonWriter::spread_over_lines() {
  levels_.back().layout = levels_.size() > 1 ? levels_[levels_.size() - 2].layout : Layout::lines;
}

JsonWriter& JsonWriter::end() {
  const Level level = levels_.back();
  levels_.pop_back();
  if (level.layout == Layout::lines && !level.is_empty) start_line();
  buffer_ += level.closer;
  if (levels_.empty()) buffer_ += '\n';
  if (levels_.empty() || buffer_.size() >= kPieceBytes) {
    sink_(buffer_);
    buffer_.clear();
  }
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  buffer_ += ": ";
  is_after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view any_bytes) {
  literal("\"");
  // Most texts have nothing to escape.
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  const auto plain_count =
      static_cast<std::size_t>(std::ranges::find_if_not(any_bytes, is_plain) - any_bytes.begin());
  buffer_ += any_bytes.substr(0, plain_count);
  const std::string spelled = spell_bytes(any_bytes.substr(plain_count));
  for (std::string_view text = spelled; !text.empty();) {
    const auto [code, bytes, stray_byte] = take_character(text);
    if (code == '\n') {
      buffer_ += "\\n";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      buffer_ += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      if (code == '"' || code == '\\') buffer_ += '\\';
      buffer_ += bytes;
    }
  }
  buffer_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 1e20;
  return literal(is_whole ? fmt::format("{:.0f}", number + 0.0) : fmt::format("{}", number));
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  start_item();
  buffer_ += text;
  return *this;
}

void JsonWriter::start_item() {
  if (std::exchange(is_after_key_, false) || levels_.empty()) return;
  Level& level = levels_.back();
  const bool is_first = std::exchange(level.is_empty, false);
  if (!is_first) buffer_ += ',';
  if (level.layout == Layout::lines) {
    start_line();
  } else if (!is_first && level.closer == '}') {
    buffer_ += ' ';
  }
}

void JsonWriter::start_line() {
  buffer_ += '\n';
  buffer_.append(levels_.size(), ' ');
}

}  // namespace peakmark

#include "present/terminal/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace peakmark {
namespace {

constexpr std::array kStyleCodes = {"", "\x1b[1m", "\x1b[2m", "\x1b[33m", "\x1b[31m"};

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Terminal::Terminal(std::FILE* stream)
    : stream_(stream),
      is_interactive_(isatty(fileno(stream)) != 0 && variable("TERM") != "dumb"),
      has_colour_(is_interactive_ && variable("NO_COLOR").empty()) {}

void Terminal::put(const std::string& bytes) const {
  if (text_ != nullptr) {
    *text_ += bytes;
  } else {
    std::fputs(bytes.c_str(), stream_);
  }
}

std::string Terminal::text_of(const std::function<void(const Terminal&)>& print) const {
  std::string text;
  Terminal copy = *this;
  copy.text_ = &text;
  print(copy);
  return text;
}

void Terminal::write(std::string_view text, Style style) const {
  std::string output = printable(text);
  if (has_colour_ && style != Style::plain && !text.empty()) {
    output = kStyleCodes.at(static_cast<std::size_t>(style)) + output + "\x1b[0m";
  }
  put(output);
}

void Terminal::line(std::string_view text, Style style) const {
  write(text, style);
  put("\n");
}

void Terminal::warn(std::string_view text) const {
  write("Warning: ", Style::warning);
  line(text);
}

void Terminal::lines(std::string_view prefix, std::string_view text, Style style) const {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    std::string one(text.substr(0, length));
    if (one.ends_with('\r')) one.pop_back();
    std::ranges::replace(one, '\t', ' ');
    line(one.insert(0, prefix), style);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

void Terminal::rewrite_line(std::string_view text) const {
  // Spaces clear the line, since NO_COLOR's users expect no escape codes at all.
  const std::size_t room = width() - 1;
  const std::string shown = shortened(text, room);
  const std::string padding(room - std::min(room, display_width(shown)), ' ');
  std::fputs(fmt::format("\r{}{}\r", shown, padding).c_str(), stream_);
  std::fflush(stream_);
}

std::size_t Terminal::width() const {
  winsize size{};
  if (ioctl(fileno(stream_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  return is_interactive_ ? 80 : 100;
}

}  // namespace peakmark

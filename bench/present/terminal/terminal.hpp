#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

#include "present/wording/table.hpp"
#include "present/wording/text.hpp"

namespace peakmark {

/// Standard output or error. All text passes through printable(), and there is colour only on a
/// terminal and without NO_COLOR.
class Terminal {
 public:
  explicit Terminal(std::FILE* stream);

  void write(std::string_view text, Style style = Style::plain) const;
  void line(std::string_view text = "", Style style = Style::plain) const;
  void warn(std::string_view text) const;
  /// Each line of a text, after a prefix.
  void lines(std::string_view prefix, std::string_view text, Style style = Style::plain) const;
  /// Replaces the current line. Only for an interactive terminal.
  void rewrite_line(std::string_view text) const;
  /// What `print` would write here.
  [[nodiscard]] std::string text_of(const std::function<void(const Terminal&)>& print) const;

  [[nodiscard]] bool is_interactive() const { return is_interactive_; }
  /// 100 when it is no terminal.
  [[nodiscard]] std::size_t width() const;

 private:
  void put(const std::string& bytes) const;

  std::FILE* stream_;
  bool is_interactive_;
  bool has_colour_;
  std::string* text_ = nullptr;  ///< Takes the place of the stream.
};

}  // namespace peakmark

#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace peakmark {

enum class Style { plain, bold, dim, warning, fault };

/// Users' text with each control character, newlines too, spelled out as in \x1b.
[[nodiscard]] std::string printable(std::string_view text);

/// Columns that a printable text takes on a terminal.
[[nodiscard]] std::size_t display_width(std::string_view text);

/// A printable text of at most `width` columns, with "..." for the middle of a longer one.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

/// A word as it must be typed in a shell.
[[nodiscard]] std::string shell_quoted(std::string_view word);

/// Standard output or error. All text passes through printable(), and there is colour only on a
/// terminal and without NO_COLOR.
class Terminal {
 public:
  explicit Terminal(std::FILE* stream);

  void write(std::string_view text, Style style = Style::plain) const;
  void line(std::string_view text = "", Style style = Style::plain) const;
  /// Each line of a text, after a prefix.
  void lines(std::string_view prefix, std::string_view text, Style style = Style::plain) const;
  /// Replaces the current line. Only for an interactive terminal.
  void rewrite_line(std::string_view text) const;

  [[nodiscard]] bool is_interactive() const { return is_interactive_; }
  /// 100 when it is no terminal.
  [[nodiscard]] std::size_t width() const;

 private:
  std::FILE* stream_;
  bool is_interactive_;
  bool has_colour_;
};

}  // namespace peakmark

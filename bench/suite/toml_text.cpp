#include "suite/toml_text.hpp"

#include <algorithm>
#include <cctype>

#include "model/utf8.hpp"

namespace peakmark {
namespace {

/// Where the string that opens at `start` ends, or else where toml++ will give up on it.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string_view three = quote == '"' ? R"(""")" : "'''";
  const bool is_multiline = text.substr(start).starts_with(three);
  for (std::size_t i = start + (is_multiline ? 3 : 1); i < text.size(); ++i) {
    if (quote == '"' && text[i] == '\\') {
      ++i;
    } else if (!is_multiline && (text[i] == quote || text[i] == '\n')) {
      return i + 1;
    } else if (is_multiline && text.substr(i).starts_with(three)) {
      return text.find_first_not_of(quote, i);  // Its own text may end in quotes.
    }
  }
  return text.size();
}

bool has_unquoted_decimal_comma(std::string_view line) {
  if (line.find_first_of("\"'") != std::string_view::npos) return false;
  for (std::size_t i = 1; i + 1 < line.size(); ++i) {
    const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
    if (line[i] == ',' && is_digit(line[i - 1]) && is_digit(line[i + 1])) return true;
  }
  return false;
}

}  // namespace

std::optional<std::size_t> line_nested_too_deep(std::string_view text) {
  int dots = 0;
  int brackets = 0;
  for (std::size_t i = 0; i < text.size();) {
    const char c = text[i];
    if (c == '.') ++dots;
    if (c == ',' || c == '=' || c == '\n') dots = 0;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (dots >= kMaxTomlDepth || brackets > kMaxTomlDepth) {
      return std::ranges::count(text.substr(0, i), '\n') + 1;
    }
    if (c == '"' || c == '\'') {
      i = end_of_string(text, i);
    } else {
      i = c == '#' ? text.find('\n', i) : i + 1;
    }
  }
  return std::nullopt;
}

std::string_view advice_on(std::string_view line) {
  const auto has = [line](std::string_view part) { return line.find(part) != line.npos; };
  if (!is_utf8(line)) return "The file is not in UTF-8. Save it as UTF-8.";
  if (line.find('\r') < line.size() - 1) return "Save the file with LF or CRLF line ends.";
  if (has("\u00A0")) return "Replace the line's no-break space with a plain one.";
  if (has("\u201C") || has("\u2018")) return "Replace the line's curly quotes with straight ones.";
  if (has_unquoted_decimal_comma(line)) {
    return R"(A comma in a number is ambiguous. Write one size as "1.5GiB", and two as ["1", "5GiB"].)";
  }
  if (has("\\")) return "Write a path that has backslashes in single quotes.";
  return R"(Quote sizes and other text, as in size = "64MiB".)";
}

}  // namespace peakmark

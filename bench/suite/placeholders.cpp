#include "suite/placeholders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <peakmark/size.hpp>
#include <utility>

#include "suite/complaints.hpp"

namespace peakmark {
namespace {

/// If the text starts with a placeholder, removes it and gives its value.
std::optional<std::string> take_placeholder(std::string_view& text, const Parameters& params) {
  if (!text.starts_with('{')) return std::nullopt;
  const std::size_t close = text.find_first_of("{}", 1);
  if (close == std::string_view::npos || text[close] != '}') return std::nullopt;
  constexpr std::string_view kAsBytes = ":bytes";
  std::string_view name = text.substr(1, close - 1);
  const bool as_bytes = name.ends_with(kAsBytes);
  if (as_bytes) name.remove_suffix(kAsBytes.size());
  const auto found = std::ranges::find(params, name, &Parameter::name);
  if (found == params.end()) return std::nullopt;

  const std::string_view placeholder = text.substr(0, close + 1);
  text.remove_prefix(placeholder.size());
  if (!as_bytes) return found->value;
  return at_place(placeholder, [&] { return std::to_string(parse_size(found->value)); });
}

char take_char(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

/// Follows a shell's quotes: `quote` is the one that is open, or 0. True if `c` changed it.
bool track_quote(char& quote, char c) {
  if (quote == 0 ? c != '\'' && c != '"' : c != quote) return false;
  quote = quote == 0 ? c : '\0';
  return true;
}

/// Follows enough of a shell's syntax to know how an argument must be quoted at each place.
class ShellContext {
 public:
  /// Removes one piece of syntax, or else one character, and gives it.
  std::string_view take(std::string_view& line) {
    const std::string_view piece = line.substr(0, advance(line));
    line.remove_prefix(piece.size());
    is_word_start_ = piece.find_first_of(" \t\n;&|") == 0;
    return piece;
  }

  [[nodiscard]] std::string reference(std::size_t number, std::string_view value) const {
    if (is_in_here_document_) {
      throw InputError("A placeholder cannot follow a here-document's <<. Use printf instead.");
    }
    if (closers_.back() == kArithmetic) {
      // Some shells run the commands that a word in arithmetic holds.
      if (value.find_first_not_of("+-0123456789") == std::string_view::npos) {
        return fmt::format("${{{}}}", number);
      }
      throw InputError(fmt::format(
          "'{}' is in $(( )), which takes whole numbers. For a size, write {{name:bytes}}.",
          value));
    }
    if (closers_.back() == "\"") return fmt::format("${{{}}}", number);
    if (closers_.back() == "'") return fmt::format("'\"${{{}}}\"'", number);
    return fmt::format("\"${{{}}}\"", number);
  }

 private:
  /// Open once for each bracket, so that $(( (1 + 2) )) closes in the right place.
  static constexpr std::string_view kArithmetic = "))";

  std::size_t advance(std::string_view line) {
    const std::string_view closer = closers_.back();
    if (closer.starts_with(line[0])) {
      closers_.pop_back();
      return 1;
    }
    if (closer == "'") return 1;
    if (line[0] == '\\' || line.starts_with("${")) return 2;
    if (line.starts_with("$((")) return open({kArithmetic, kArithmetic}, 3);
    if (line.starts_with("$(")) return open({")"}, 2);
    if (line[0] == '`') return open({"`"}, 1);
    if (closer == "\"") return 1;
    if (line[0] == '(') return open({closer == kArithmetic ? kArithmetic : ")"}, 1);
    if (closer == kArithmetic) return 1;
    if (line[0] == '"' || line[0] == '\'') return open({line.substr(0, 1)}, 1);
    if (line[0] == '#' && is_word_start_) return line.find('\n');
    if (line.starts_with("<<")) is_in_here_document_ = true;
    return 1;
  }

  std::size_t open(std::initializer_list<std::string_view> closers, std::size_t length) {
    closers_.insert(closers_.end(), closers);
    return length;
  }

  std::vector<std::string_view> closers_{""};
  bool is_word_start_ = true;
  bool is_in_here_document_ = false;
};

}  // namespace

std::string fill_placeholders(std::string_view text, const Parameters& params) {
  std::string result;
  while (!text.empty()) {
    if (const std::optional<std::string> value = take_placeholder(text, params)) {
      result += *value;
    } else {
      result += take_char(text);
    }
  }
  return result;
}

std::vector<std::string> shell_command(std::string_view line, const Parameters& params) {
  std::string script;
  std::vector<std::string> values;
  ShellContext context;
  while (!line.empty()) {
    if (const std::optional<std::string> value = take_placeholder(line, params)) {
      values.push_back(*value);
      script += context.reference(values.size(), *value);
    } else {
      script += context.take(line);
    }
  }
  values.insert(values.begin(), {"/bin/sh", "-c", script, "sh"});
  return values;
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  while (!line.empty()) {
    char c = take_char(line);
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      is_in_word = false;
      continue;
    }
    if (quote == 0 && std::string_view("|&;<>`$").find(c) != std::string_view::npos) {
      throw InputError(fmt::format(
          R"(A command runs without a shell, so '{}' would not work. Quote it, or ask for a shell: ["sh", "-c", "..."].)",
          c));
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (track_quote(quote, c)) continue;
    const bool escapes =
        quote == 0 || (quote == '"' && (line.starts_with('"') || line.starts_with('\\')));
    if (c == '\\' && escapes && !line.empty()) c = take_char(line);
    words.back() += c;
  }
  if (quote != 0) throw InputError(fmt::format("The quote {} is never closed.", quote));
  return words;
}

}  // namespace peakmark

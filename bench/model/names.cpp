#include "model/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <peakmark/size.hpp>
#include <sstream>
#include "model/utf8.hpp"

namespace peakmark {
namespace {

/// "64 MIB" and "64MiB" give one text. Other values stay as typed, since 5m need not mean 5M to a
/// command.
std::string plain_spelling(std::string value) {
  const bool is_size = value.ends_with('B') || value.ends_with('b');
  if (!is_size || !try_parse_size(value)) return value;
  std::erase(value, ' ');
  for (char& letter : value) letter = static_cast<char>(std::tolower(letter));
  return value;
}

}  // namespace

std::string signal_name(int signal_number) {
  // From 1, as x86-64 and Arm number them. glibc has no such table before 2.32.
  static constexpr std::array kNames = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  const std::size_t index = static_cast<std::size_t>(signal_number) - 1;
  return "SIG" + (index < kNames.size() ? kNames[index] : std::to_string(signal_number));
}

std::string case_label(std::string_view name, const Parameters& params,
                       std::string_view allocator) {
  std::string label(name);
  for (const Parameter& parameter : params) {
    label.append(" ").append(parameter.name).append("=").append(parameter.value);
  }
  if (allocator != "glibc") label.append(" (").append(allocator).append(")");
  return label;
}

std::string case_label(const CaseResult& result) {
  return case_label(result.name, result.params, result.allocator.name);
}

CaseIdentity case_identity(std::string name, Parameters params, std::string allocator) {
  for (Parameter& parameter : params) parameter.value = plain_spelling(std::move(parameter.value));
  std::ranges::sort(params);
  return {std::move(name), std::move(params), std::move(allocator)};
}

CaseIdentity case_identity(const CaseResult& result) {
  return case_identity(result.name, result.params, result.allocator.name);
}

bool matches_words(std::string_view name, const Parameters& params, std::string_view allocator,
                   const std::string& words) {
  if (words == name || words == case_label(name, params, allocator)) return true;
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    const auto is_word = [&](const Parameter& parameter) {
      const std::string start = parameter.name + "=";
      return word.starts_with(start) &&
             plain_spelling(word.substr(start.size())) == plain_spelling(parameter.value);
    };
    const bool is_allocator = word == allocator || word == "(" + std::string(allocator) + ")";
    if (word != name && !is_allocator && std::ranges::none_of(params, is_word)) return false;
  }
  return true;
}

bool matches_words(const CaseResult& result, const std::string& words) {
  return matches_words(result.name, result.params, result.allocator.name, words);
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool is_spelled = printable(word) != word;
  std::string quoted = is_spelled ? "$'" : "'";
  for (const unsigned char c : word) {
    if (is_spelled && (c < ' ' || c >= 0x7F || c == '\'' || c == '\\')) {
      quoted += fmt::format("\\x{:02x}", c);
    } else {
      quoted += c == '\'' ? R"('\'')" : std::string(1, static_cast<char>(c));
    }
  }
  return quoted + "'";
}

}  // namespace peakmark

#include "suite/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <peakmark/size.hpp>
#include <set>

#include "suite/complaints.hpp"

namespace peakmark {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_valid_name(std::string_view name) {
  if (name.empty() || name[0] == '-' || kDigits.find(name[0]) != std::string_view::npos) {
    return false;
  }
  return std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c >= 0x80;
  });
}

/// Nobody sweeps from a size of under 100 bytes to gigabytes, but "0,32MiB" and "128,1KiB" are
/// fair.
bool may_be_one_size(std::string_view left, std::string_view right, bool holds_sizes) {
  if (left.empty() || left.find_first_not_of(kDigits) != std::string_view::npos) return false;
  const std::size_t unit = right.find_first_not_of(kDigits);
  if (unit == 0 || unit == std::string_view::npos || right[unit] == '.') return false;
  if (!try_parse_size(right) || std::isalpha(static_cast<unsigned char>(right.back())) == 0) {
    return false;
  }
  if (!holds_sizes && right.back() != 'B' && right.back() != 'b') return false;
  return (left.size() <= 2 && left != "0") || (unit > 1 && right[0] == '0');
}

}  // namespace

std::string lower_case_without_spaces(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c != ' ') result += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return result;
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> pieces(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      pieces.emplace_back();
      continue;
    }
    if (text.substr(i).starts_with("\\,")) ++i;
    pieces.back() += text[i];
  }
  return pieces;
}

Axis parse_axis(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    reject(fmt::format("-p {}", text), "Write NAME=VALUE or NAME=V1,V2, as in size=64MiB,1GiB.");
  }
  const std::string name(text.substr(0, equals));
  return {name, split_at_commas(text.substr(equals + 1)), "-p " + name, true};
}

void check_axis(const Axis& axis) {
  if (!is_valid_name(axis.name)) {
    reject(axis.place, fmt::format("'{}' cannot name a parameter. Start with a letter, and go on "
                                   "with letters, digits, '_', '-' or '.'.",
                                   axis.name));
  }
  if (axis.values.empty()) reject(axis.place, fmt::format("Give '{}' a value.", axis.name));
  std::set<std::string_view> seen;
  for (const std::string& value : axis.values) {
    if (seen.insert(value).second) continue;
    reject(axis.place, fmt::format("The value '{}' is there twice. Commas separate values; for "
                                   "more runs of one, raise the repeats.",
                                   value));
  }
}

void check_for_decimal_comma(const Axis& axis, bool holds_sizes) {
  if (!axis.was_split_at_commas) return;
  for (std::size_t i = 1; i < axis.values.size(); ++i) {
    if (!may_be_one_size(axis.values[i - 1], axis.values[i], holds_sizes)) continue;
    reject(axis.place, fmt::format("'{0},{1}' is ambiguous, because a comma separates values. "
                                   "Write {0}.{1} or {0}{1} for one size, or {0}B,{1} for two.",
                                   axis.values[i - 1], axis.values[i]));
  }
}

std::optional<double> try_parse_number(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

double parse_seconds(std::string_view text) {
  constexpr double kMaxSeconds = 1e9;
  const std::string lower = lower_case_without_spaces(text);
  if (lower == "off") return 0;
  for (const auto& [unit, seconds] : std::initializer_list<std::pair<std::string_view, double>>{
           {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}) {
    if (!lower.ends_with(unit)) continue;
    const auto number = try_parse_number(lower.substr(0, lower.size() - unit.size()));
    if (number && *number >= 0) return std::min(*number * seconds, kMaxSeconds);
  }
  if (text.find(',') != std::string_view::npos) {
    throw InputError(
        fmt::format("'{}' is not a time: a comma is ambiguous. Write a fraction as 1.5s.", text));
  }
  throw InputError(
      fmt::format("'{}' is not a time. Write it as in 90, 1.5s, 500ms, 10m, 2h or off.", text));
}

int parse_repeats(std::string_view text) {
  constexpr int kMaxRepeats = 100'000;
  const std::optional<double> number = try_parse_number(text);
  if (!number || *number < 1 || *number > kMaxRepeats || *number != std::trunc(*number)) {
    throw InputError(fmt::format("'{}' is not a whole number from 1 to {}.", text, kMaxRepeats));
  }
  return static_cast<int>(*number);
}

std::vector<std::string> parse_allocators(const std::vector<std::string>& lists) {
  const std::vector<std::string> known(kAllocatorNames.begin(), kAllocatorNames.end());
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string& name : split_at_commas(lower_case_without_spaces(list))) {
      if (std::ranges::count(known, name) == 0) {
        throw InputError(unknown_name("allocator", name, known));
      }
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  if (names.empty()) throw InputError("Name at least one allocator.");
  return names;
}

}  // namespace peakmark

#include "suite/tolerance.hpp"

#include <fmt/format.h>

#include <cctype>

#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

double parse_percentage(std::string_view text) {
  const std::optional<double> percent = try_parse_number(trimmed(text.substr(0, text.size() - 1)));
  if (!percent || *percent < 0) {
    throw InputError(fmt::format("'{}' is not a percentage. Write it as in 5% or 2.5%.", text));
  }
  return *percent / 100;
}

double parse_significance(std::string_view text) {
  const std::optional<double> chance = try_parse_number(text.substr(2));
  if (!chance || *chance < 1e-9 || *chance > 0.25) {
    throw InputError(fmt::format("'{}' is not a chance from 1e-9 to 0.25, as in p=0.01.", text));
  }
  return *chance;
}

double parse_absolute_floor(std::string_view text, std::string_view metric_name) {
  if (metric_name == kAllMetrics) metric_name = metric::kPeakHeap;
  // Such a number is more likely a share than a handful of bytes.
  const std::optional<double> bare = try_parse_number(text);
  if (unit_of(metric_name) == Unit::bytes && bare > 0 && bare <= 100) {
    throw InputError(fmt::format("'{0}' needs a unit, as in {0}% or {0}MiB.", text));
  }
  return parse_amount(text, metric_name);
}

/// "0,5%" would otherwise be a floor of 0 and 5%. Nobody writes a share of 100% or more that way.
void check_for_decimal_comma(std::string_view left, std::string_view right) {
  constexpr std::string_view kDigits = "0123456789";
  const bool is_bare = !left.empty() && left.find_first_not_of(kDigits) == std::string_view::npos;
  if (!is_bare || right.find_first_of(kDigits) != 0) return;
  if (right.ends_with('%') && left.size() > 2) return;
  throw InputError(
      fmt::format("'{0},{1}' is ambiguous, because a comma separates settings. Write {0}.{1} for "
                  "one. For two, '{0}' needs a unit, or a place at the end.",
                  left, right));
}

void set_once(std::optional<double>& setting, double value, std::string_view what) {
  if (setting) throw InputError(fmt::format("Give only one {}.", what));
  setting = value;
}

void read_setting(std::string_view word, Tolerance& rule) {
  if (word == "on" || word == "off") {
    rule.is_gated = word == "on";
  } else if (rule.key.metric == kMissingCases) {
    throw InputError("Write missing=off to allow missing cases, or missing=on to fail them.");
  } else if (word == "required") {
    rule.is_required = true;
  } else if (word == "any-machine") {
    rule.is_for_any_machine = true;
  } else if (word.starts_with("p=")) {
    set_once(rule.significance, parse_significance(word), "chance");
  } else if (word.ends_with('%')) {
    set_once(rule.relative_floor, parse_percentage(word), "percentage");
  } else if (word.empty() || std::isalpha(static_cast<unsigned char>(word[0])) != 0) {
    throw InputError(fmt::format(
        "'{}' is not a setting. Write METRIC=SETTINGS, with any of a percentage, an amount, "
        "p=CHANCE, on, off, required and any-machine, as in rss=15%,8MiB.",
        word));
  } else {
    set_once(rule.absolute_floor, parse_absolute_floor(word, rule.key.metric), "amount");
  }
}

}  // namespace

Tolerance parse_tolerance(std::string_view text) {
  auto [settings, case_words] = split_off_case_words(text);
  Tolerance rule{std::string(text), {std::string(kAllMetrics)}, case_words};
  const std::size_t equals = settings.find('=');
  const std::string_view name = trimmed(settings.substr(0, equals));
  if (equals != std::string_view::npos && name != "p" && name.find(',') == name.npos) {
    settings.remove_prefix(equals + 1);
    if (name == kAllMetrics || name == kMissingCases) {
      rule.key.metric = name;
    } else {
      rule.key = parse_metric_key(name);
      rule.is_gated = true;
    }
  }
  const std::vector<std::string> words = split_at_commas(settings);
  for (std::size_t i = 1; i < words.size(); ++i) {
    check_for_decimal_comma(trimmed(words[i - 1]), words[i]);
  }
  for (const std::string& word : words) read_setting(trimmed(word), rule);
  return rule;
}

}  // namespace peakmark

#include "suite/assertion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <peakmark/size.hpp>

#include "model/names.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

/// Removes a keyword and all that follows it, and gives what followed.
std::optional<std::string_view> cut_at(std::string_view keyword, std::string_view& text) {
  const std::size_t start = text.find(keyword);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trimmed(text.substr(start + keyword.size()));
  text = trimmed(text.substr(0, start));
  return rest;
}

bool is_digit(unsigned char c) { return std::isdigit(c) != 0 || c == '.' || c == '_'; }
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; }

/// Sums and products, with brackets, worked out as they are read.
class Expression {
 public:
  Expression(const Assertion& assertion, const Parameters& params)
      : rest_(assertion.ceiling), metric_(assertion.key.metric), params_(params) {}

  double value() {
    const double result = sum();
    if (!rest_.empty()) complain("+, -, * or /");
    if (!std::isfinite(result)) throw InputError("The ceiling divides by zero, or is too large.");
    return result;
  }

 private:
  static constexpr int kMaxDepth = 32;

  [[noreturn]] void complain(std::string_view expected) const {
    throw InputError(fmt::format("Expected {} at {}.", expected,
                                 rest_.empty() ? "the end" : fmt::format("'{}'", rest_)));
  }

  bool take(char symbol) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <typename Test>
  std::string take_while(const Test& test) {
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(word.size());
    return word;
  }

  double sum() {
    for (double result = product();;) {
      if (take('+')) {
        result += product();
      } else if (take('-')) {
        result -= product();
      } else {
        return result;
      }
    }
  }

  double product() {
    for (double result = term();;) {
      if (take('*')) {
        result *= term();
      } else if (take('/')) {
        result /= term();
      } else {
        return result;
      }
    }
  }

  double term() {
    if (take('(')) {
      if (++depth_ > kMaxDepth) throw InputError("The brackets nest too deeply.");
      const double inner = sum();
      --depth_;
      if (!take(')')) complain("a closing bracket");
      return inner;
    }
    if (!rest_.empty() && (is_letter(rest_[0]) || rest_[0] == '_')) return parameter();
    std::string typed = take_while(is_digit);
    if (typed.empty()) complain("an amount or a parameter");
    rest_ = trimmed(rest_);
    typed += take_while([](unsigned char c) { return is_letter(c) || is_digit(c); });
    if (rest_.starts_with(',')) {
      throw InputError("A comma is ambiguous. Write a fraction as 1.5GiB and thousands as 1_500.");
    }
    return amount(typed);
  }

  double parameter() {
    const std::string name =
        take_while([](unsigned char c) { return is_letter(c) || is_digit(c) || c == '-'; });
    const auto found = std::ranges::find(params_, name, &Parameter::name);
    if (found != params_.end()) {
      return at_place("The parameter " + name, [&] { return amount(found->value); });
    }
    std::vector<std::string> names;
    for (const Parameter& known : params_) names.push_back(known.name);
    throw InputError(unknown_name("parameter", name, names));
  }

  /// A count may be reckoned from sizes, as in "size / chunk".
  [[nodiscard]] double amount(const std::string& typed) const {
    if (const std::optional<double> number = try_parse_number(typed)) return *number;
    return parse_amount(typed, unit_of(metric_) == Unit::seconds ? metric_ : metric::kPeakHeap);
  }

  std::string_view rest_;
  std::string_view metric_;
  const Parameters& params_;
  int depth_ = 0;
};

}  // namespace

bool Assertion::applies_to(std::string_view name, const Parameters& params,
                           std::string_view allocator) const {
  return matches_words(name, params, allocator, case_words) &&
         (exempt_words.empty() || !matches_words(name, params, allocator, exempt_words));
}

Assertion parse_assertion(std::string_view text) {
  Assertion assertion{std::string(text)};
  assertion.exempt_words = cut_at(" unless ", text).value_or("");
  std::tie(text, assertion.case_words) = split_off_case_words(text);
  std::optional<std::string_view> within;
  if (const auto ceiling = cut_at("<=", text)) {
    assertion.ceiling = *ceiling;
  } else if (auto parameter = cut_at(" flat in ", text)) {
    within = cut_at(" within ", *parameter);
    assertion.flat_in = *parameter;
  }
  if (assertion.ceiling.empty() && assertion.flat_in.empty()) {
    throw InputError("Write it as in 'heap <= limit + 16MiB' or 'heap flat in size'.");
  }
  assertion.key = parse_metric_key(text);
  if (within) assertion.within = parse_tolerance(fmt::format("{}={}", text, *within));
  return assertion;
}

double ceiling_for(const Assertion& assertion, const Parameters& params,
                   const Parameters& defaults) {
  Parameters all = params;
  all.insert(all.end(), defaults.begin(), defaults.end());
  return Expression(assertion, all).value();
}

}  // namespace peakmark

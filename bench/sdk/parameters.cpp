#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <peakmark/nearest_name.hpp>
#include <peakmark/size.hpp>
#include <set>
#include <utility>

#include "internal.hpp"

namespace peakmark {
namespace {

std::string unknown_parameter(const std::string& name, const std::vector<std::string>& names) {
  const std::string fault = "Unknown parameter '" + name + "'. ";
  if (names.empty()) return fault + "This scenario has none.";
  return fault + "Did you mean '" + nearest_name(name, names) +
         "'? The parameters are: " + scenario::join_names(names) + ".";
}

std::vector<std::string> assign_defaults() {
  std::vector<std::string> names;
  for (const Parameter* const parameter : scenario::declared_parameters()) {
    const ParameterDescription& description = parameter->description();
    if (std::ranges::count(names, description.name) != 0) {
      throw std::logic_error("Parameter '" + description.name + "' is declared twice.");
    }
    names.push_back(description.name);
    parameter->assign(description.default_text);
  }
  return names;
}

}  // namespace

Parameter::Parameter(ParameterDescription description) : description_(std::move(description)) {
  scenario::declared_parameters().push_back(this);
}

void Parameter::reject(std::string_view reason) const {
  throw ParameterError("Bad parameter " + description_.name + "=" + text_ + ": " +
                       std::string(reason));
}

void Parameter::assign(std::string_view text) const {
  text_ = text;
  store();
  assigned_ = true;
}

void Parameter::require_assigned() const {
  if (assigned_) return;
  throw std::logic_error("Parameter '" + description_.name +
                         "' has no value yet. Declare it at namespace scope, and read it only in "
                         "the scenario's functions.");
}

void Parameter::parse(std::uint64_t& bytes) const try {
  bytes = parse_size(text_);
} catch (const std::invalid_argument& error) {
  reject(error.what());
}

void Parameter::parse(std::int64_t& value) const {
  const bool negative = text_.starts_with('-');
  const std::string text = text_.substr(negative || text_.starts_with('+') ? 1 : 0);
  // A size that ends in a digit has no unit, and is refused unless it is whole.
  const bool has_unit = text.empty() || std::isdigit(static_cast<unsigned char>(text.back())) == 0;
  const std::optional<std::uint64_t> magnitude = has_unit ? std::nullopt : try_parse_size(text);
  if (!magnitude) reject("write a whole number, as in 8, 1_000 or 1e6.");

  value = static_cast<std::int64_t>(*magnitude) * (negative ? -1 : 1);
  const ParameterDescription& range = description_;
  if (value < range.least) reject("it must be at least " + std::to_string(range.least) + ".");
  if (value > range.most) reject("it must be at most " + std::to_string(range.most) + ".");
}

void Parameter::parse(double& value) const {
  const char* const last = text_.data() + text_.size();
  const auto [end, error] = std::from_chars(&text_[text_.starts_with('+') ? 1 : 0], last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    reject("write a finite number, as in 0.5 or 1e-6.");
  }
}

void Parameter::parse(bool& value) const {
  const auto is = [&](const char* word) { return strcasecmp(text_.c_str(), word) == 0; };
  value = is("true") || is("on") || is("yes") || is("1");
  if (!value && !is("false") && !is("off") && !is("no") && !is("0")) reject("write true or false.");
}

void Parameter::parse(std::string& value) const {
  const std::vector<std::string>& choices = description_.choices;
  value = text_;
  if (choices.empty() || std::ranges::count(choices, value) != 0) return;
  reject("it is not one of " + scenario::join_names(choices) + ". Did you mean '" +
         nearest_name(value, choices) + "'?");
}

namespace scenario {

std::vector<const Parameter*>& declared_parameters() {
  static std::vector<const Parameter*> parameters;
  return parameters;
}

void assign_parameters(const std::vector<std::string>& assignments) {
  const std::vector<std::string> names = assign_defaults();
  std::set<std::string> given;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw ParameterError("'" + assignment + "' has no value. Write --param=NAME=VALUE.");
    }
    const std::string name = assignment.substr(0, equals);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw ParameterError(unknown_parameter(name, names));
    if (!given.insert(name).second) {
      throw ParameterError("Parameter '" + name +
                           "' is given twice. For several values, use peakmark run -p.");
    }
    declared_parameters()[found - names.begin()]->assign(
        std::string_view(assignment).substr(equals + 1));
  }
}

std::string join_names(const std::vector<std::string>& names) {
  std::string joined;
  for (const std::string& name : names) joined.append(joined.empty() ? "" : ", ").append(name);
  return joined;
}

}  // namespace scenario
}  // namespace peakmark

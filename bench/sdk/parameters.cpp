#include "parameters.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <peakmark/nearest_name.hpp>
#include <peakmark/size.hpp>
#include <set>
#include <utility>

namespace peakmark {
namespace {

std::vector<const Parameter*>& registry() {
  static std::vector<const Parameter*> parameters;
  return parameters;
}

std::string unknown_parameter(const std::string& name, const std::vector<std::string>& names) {
  const std::string fault = "Unknown parameter '" + name + "'. ";
  if (names.empty()) return fault + "This scenario has none.";
  return fault + "Did you mean '" + nearest_name(name, names) +
         "'? The parameters are: " + scenario::join_names(names) + ".";
}

std::vector<std::string> assign_defaults() {
  std::vector<std::string> names;
  for (const Parameter* const parameter : registry()) {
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
  registry().push_back(this);
}

void Parameter::reject(std::string_view reason) const {
  throw ParameterError("Bad parameter " + description_.name + "=" + text_ + ": " +
                       std::string(reason));
}

void Parameter::assign(std::string_view text) const {
  text_ = text;
  store(text);
  assigned_ = true;
}

void Parameter::require_assigned() const {
  if (assigned_) return;
  throw std::logic_error("Parameter '" + description_.name +
                         "' has no value yet. Declare it at namespace scope, and read it only in "
                         "the scenario's functions.");
}

std::uint64_t SizeParameter::parse(std::string_view text) const {
  try {
    return parse_size(text);
  } catch (const std::invalid_argument& error) {
    reject(error.what());
  }
}

std::int64_t IntegerParameter::parse(std::string_view text) const {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  // A size that ends in a digit has no unit, and is refused unless it is whole.
  const bool has_unit = text.empty() || std::isdigit(static_cast<unsigned char>(text.back())) == 0;
  const std::optional<std::uint64_t> magnitude = has_unit ? std::nullopt : try_parse_size(text);
  if (!magnitude) reject("write a whole number, as in 8, 1_000 or 1e6.");

  const std::int64_t value = static_cast<std::int64_t>(*magnitude) * (negative ? -1 : 1);
  if (value < least_) reject("it must be at least " + std::to_string(least_) + ".");
  if (value > most_) reject("it must be at most " + std::to_string(most_) + ".");
  return value;
}

double RealParameter::parse(std::string_view text) const {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    reject("write a finite number, as in 0.5 or 1e-6.");
  }
  return value;
}

bool FlagParameter::parse(std::string_view text) const {
  std::string word(text);
  for (char& letter : word) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "off" || word == "no" || word == "0") return false;
  reject("write true or false.");
}

std::string ChoiceParameter::parse(std::string_view text) const {
  const std::vector<std::string>& choices = description().choices;
  if (std::ranges::count(choices, text) != 0) return std::string(text);
  reject("it is not one of " + scenario::join_names(choices) + ". Did you mean '" +
         nearest_name(text, choices) + "'?");
}

namespace scenario {

const std::vector<const Parameter*>& declared_parameters() { return registry(); }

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
    registry()[found - names.begin()]->assign(std::string_view(assignment).substr(equals + 1));
  }
}

std::string join_names(const std::vector<std::string>& names) {
  std::string joined;
  for (const std::string& name : names) joined.append(joined.empty() ? "" : ", ").append(name);
  return joined;
}

}  // namespace scenario
}  // namespace peakmark

#include "suite/expectations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "suite/assertion.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

void check_fit(const Assertion& assertion, const Case& spec) {
  if (!assertion.applies_to(spec.name, spec.params, spec.launch.allocator.name)) return;
  if (assertion.flat_in.empty()) {
    static_cast<void>(ceiling_for(assertion, spec.params, spec.defaults));
  } else if (std::ranges::count(spec.params, assertion.flat_in, &Parameter::name) == 0) {
    throw InputError(
        fmt::format("'{}' is not swept. Give it two values or more.", assertion.flat_in));
  }
}

std::string with_plain_commas(std::string_view value) {
  std::string escaped;
  for (const char c : value) escaped += c == ',' ? "\\," : std::string(1, c);
  return escaped;
}

bool has_selector(const std::string& rule) {
  return rule.find(" for ") != std::string::npos || rule.find(" unless ") != std::string::npos;
}

/// The request, with each sweep on its command line narrowed to the one case. If a rule chooses
/// among the cases, only --case narrows it, since the rule's words must still match one. So too
/// if only its place in the sweep tells it from another.
std::vector<std::string> run_arguments(const Request& request, const Case& spec) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  if (!request.target.empty()) words.push_back(request.target);
  add("--gbench", request.gbench);
  add("--name", request.name);
  add("--case", spec.label());
  if (spec.secrets.are_numbered() ||
      std::ranges::any_of(request.expectations.assertions, has_selector) ||
      std::ranges::any_of(request.expectations.tolerances, has_selector)) {
    for (const std::string& text : request.params) add("-p", text);
    for (const std::string& text : request.allocators) add("--allocator", text);
  } else {
    for (const Parameter& parameter : spec.params) {
      const std::string start = parameter.name + "=";
      const auto is_its_flag = [&](const std::string& text) { return text.starts_with(start); };
      if (std::ranges::any_of(request.params, is_its_flag)) {
        add("-p", start + with_plain_commas(parameter.value));
      }
    }
    if (!request.allocators.empty()) add("--allocator", spec.launch.allocator.name);
  }
  add("--setup", request.setup);
  for (const std::string& pattern : request.wrappers) add("--wrapper", pattern);
  for (const Setting& setting : all_settings()) {
    const auto typed = request.settings.find(setting.flag);
    if (typed == request.settings.end()) continue;
    words.emplace_back(setting.flag);
    if (!setting.is_switch()) words.push_back(typed->second);
  }
  for (const std::string& text : request.expectations.tolerances) add("--tolerance", text);
  for (const std::string& text : request.expectations.assertions) add("--assert", text);
  if (!request.command.empty()) words.emplace_back("--");
  words.insert(words.end(), request.command.begin(), request.command.end());
  return words;
}

void keep_those_asked_for(const std::string& words, std::vector<Case>& cases) {
  // A secret may be given as it is, or as tables show it.
  const auto either_spelling = [](const Case& spec, const auto& matches) {
    std::string name = spec.name;
    Parameters params = spec.params;
    spec.secrets.mask_identity(name, params);
    const std::string& allocator = spec.launch.allocator.name;
    return matches(spec.name, spec.params, allocator) || matches(name, params, allocator);
  };
  const auto has_label = [&](const Case& spec) {
    return either_spelling(spec,
                           [&](const auto&... parts) { return case_label(parts...) == words; });
  };
  const auto has_words = [&](const Case& spec) {
    return either_spelling(spec,
                           [&](const auto&... parts) { return matches_words(parts..., words); });
  };
  // The label of a glibc case is also the start of the other allocators' labels.
  const bool is_label = std::ranges::any_of(cases, has_label);
  std::erase_if(cases,
                [&](const Case& spec) { return is_label ? !has_label(spec) : !has_words(spec); });
  if (cases.empty()) {
    reject("--case", fmt::format("No case matches '{}'. See them with `peakmark list`.", words));
  }
}

void append(const std::vector<std::string>& texts, std::vector<std::string>& to) {
  to.insert(to.end(), texts.begin(), texts.end());
}

}  // namespace

void apply_expectations(const Request& request, std::vector<Case>& cases) {
  const Expectations& flags = request.expectations;
  for (const std::string& text : flags.tolerances) {
    static_cast<void>(at_place("--tolerance " + text, [&] { return parse_tolerance(text); }));
  }
  if (!request.case_words.empty()) keep_those_asked_for(request.case_words, cases);
  for (Case& spec : cases) {
    append(flags.tolerances, spec.expectations.tolerances);
    append(flags.assertions, spec.expectations.assertions);
    for (const std::string& text : spec.expectations.assertions) {
      at_place(fmt::format("The assertion '{}' of {}", text, spec.label()),
               [&] { check_fit(parse_assertion(text), spec); });
    }
    spec.run_arguments = run_arguments(request, spec);
  }
}

}  // namespace peakmark

#include "suite/selectors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <peakmark/nearest_name.hpp>
#include <sstream>

#include "model/names.hpp"
#include "suite/assertion.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

using Holders = std::vector<const Case*>;
using Words = std::set<std::string>;

bool matches_any(const Holders& cases, const std::string& words) {
  return std::ranges::any_of(cases, [&](const Case* spec) {
    return matches_words(spec->name, spec->params, spec->launch.allocator.name, words);
  });
}

std::string nearest_word(const std::string& typed, const Holders& cases, Words words) {
  for (const Case* spec : cases) {
    words.insert({spec->name, spec->launch.allocator.name});
    for (const auto& [name, value] : spec->params) words.insert(fmt::format("{}={}", name, value));
  }
  return nearest_name(typed, {words.begin(), words.end()});
}

void check_selector(const std::string& selector, const Holders& cases, const Words& replaced) {
  if (cases.empty() || matches_any(cases, selector)) return;
  std::string rest;
  std::istringstream stream(selector);
  for (std::string word; stream >> word;) {
    const bool is_bracketed = word.starts_with('(') && word.ends_with(')');
    if (replaced.contains(is_bracketed ? word.substr(1, word.size() - 2) : word)) continue;
    if (!matches_any(cases, word)) {
      throw InputError(fmt::format("No case matches '{}'. Did you mean '{}'?", word,
                                   nearest_word(word, cases, replaced)));
    }
    rest += word + " ";
  }
  if (matches_any(cases, rest)) return;
  throw InputError(
      fmt::format("No case matches all of '{}'. Write a rule for each of them.", selector));
}

}  // namespace

void check_selectors(const std::vector<Case>& cases, const Expectations& flags,
                     const Words& replaced) {
  std::map<std::string, Holders> assertions;
  std::map<std::string, Holders> tolerances;
  for (const Case& spec : cases) {
    for (const Expectations* rules : {&spec.expectations, &flags}) {
      for (const std::string& text : rules->assertions) assertions[text].push_back(&spec);
      for (const std::string& text : rules->tolerances) tolerances[text].push_back(&spec);
    }
  }
  for (const auto& rule : assertions) {
    at_place(fmt::format("The assertion '{}'", rule.first), [&] {
      const Assertion assertion = parse_assertion(rule.first);
      check_selector(assertion.case_words, rule.second, replaced);
      check_selector(assertion.exempt_words, rule.second, replaced);
    });
  }
  for (const auto& rule : tolerances) {
    at_place(fmt::format("The tolerance '{}'", rule.first), [&] {
      const Tolerance tolerance = parse_tolerance(rule.first);
      // This one is about cases that are gone.
      if (tolerance.key.metric == kMissingCases) return;
      check_selector(tolerance.case_words, rule.second, replaced);
    });
  }
}

}  // namespace peakmark

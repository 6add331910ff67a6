#include "analysis/assertions.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/sweeps.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "suite/assertion.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

/// What was asked for by name and could not be seen has not passed.
bool can_check(const Assertion& assertion, const CaseGroup& cases, AssertionCheck& check) {
  for (const CaseResult* result : cases) {
    if (result->outcome.status != Status::ok) {
      check.why_not_checked = "the case failed";
    } else if (values_of(*result, assertion.key).empty()) {
      check.why_not_checked = text_of(assertion.key) + " was not measured";
    }
  }
  if (!check.why_not_checked.empty()) check.gate = Gate::undecided;
  return check.why_not_checked.empty();
}

AssertionCheck check_ceiling(const Assertion& assertion, const CaseResult& result) {
  AssertionCheck check{assertion.text, case_label(result), assertion.key};
  check.limit = ceiling_for(assertion, result.params, result.defaults);
  if (!can_check(assertion, {&result}, check)) return check;
  check.value = std::ranges::max(values_of(result, assertion.key));
  if (check.value > check.limit) check.gate = Gate::failed;
  return check;
}

AssertionCheck check_flatness(const Assertion& assertion, const CaseGroup& sweep) {
  const auto is_swept = [&](const Parameter& p) { return p.name == assertion.flat_in; };
  Parameters others = sweep[0]->params;
  std::erase_if(others, is_swept);
  AssertionCheck check{assertion.text, case_label(sweep[0]->name, others, sweep[0]->allocator.name),
                       assertion.key};
  if (sweep.size() < 2) {
    check.why_not_checked = "only one value of " + assertion.flat_in + " ran";
    return check;
  }
  if (!can_check(assertion, sweep, check)) return check;

  const auto level = [&](const CaseResult* c) { return median(values_of(*c, assertion.key)); };
  const auto place = [&](const CaseResult* c) {
    return assertion.flat_in + "=" + std::ranges::find_if(c->params, is_swept)->value;
  };
  const auto [lowest, highest] = std::ranges::minmax(sweep, {}, level);
  check.value = level(highest);
  check.limit = level(lowest);
  check.value_at = place(highest);
  check.limit_at = place(lowest);

  std::vector<Tolerance> tolerances = tolerances_for(*highest, {});
  if (assertion.within) {
    // "within 1MiB" means that and no more, whatever the usual percentage allows.
    Tolerance within = *assertion.within;
    if (within.absolute_floor && !within.relative_floor) within.relative_floor = 0;
    if (within.relative_floor && !within.absolute_floor) within.absolute_floor = 0;
    tolerances.push_back(within);
  }
  const Judgement judgement =
      judge(assertion.key.metric, values_of(*lowest, assertion.key),
            values_of(*highest, assertion.key), thresholds_for(assertion.key, tolerances));
  if (judgement.verdict == Verdict::regressed) check.gate = Gate::failed;
  if (judgement.verdict == Verdict::inconclusive) check.gate = Gate::undecided;
  check.repeats_needed = judgement.repeats_needed;
  return check;
}

void check_cases(const Assertion& assertion, CaseGroup cases, std::vector<AssertionCheck>& checks) {
  std::erase_if(cases, [&](const CaseResult* c) {
    return c->outcome.status == Status::skipped ||
           !assertion.applies_to(c->name, c->params, c->allocator.name);
  });
  if (cases.empty()) {
    checks.push_back({.text = assertion.text,
                      .key = assertion.key,
                      .why_not_checked = "it applies to no case that ran"});
  } else if (assertion.flat_in.empty()) {
    for (const CaseResult* result : cases) checks.push_back(check_ceiling(assertion, *result));
  } else {
    for (const CaseGroup& sweep : groups_along(assertion.flat_in, cases)) {
      checks.push_back(check_flatness(assertion, sweep));
    }
  }
}

/// The probe enforces these, so where it saw nothing, the case has not kept to them.
void check_limits(const CaseResult& result, std::vector<AssertionCheck>& checks) {
  for (const auto& [limit, flag, name] :
       {std::tuple(result.limits.heap_bytes, "--limit-heap", metric::kPeakHeap),
        std::tuple(result.limits.device_bytes, "--limit-device", metric::kPeakDevice)}) {
    if (!limit || result.outcome.status != Status::ok || !values_of(result, name).empty()) continue;
    checks.push_back({.text = flag,
                      .subject = case_label(result),
                      .key = {name},
                      .gate = Gate::undecided,
                      .why_not_checked = std::string(name) + " was not measured"});
  }
}

}  // namespace

std::vector<AssertionCheck> check_assertions(const Results& results) {
  std::vector<std::string> texts;
  std::map<std::string, CaseGroup> holders;
  for (const CaseResult& result : results.cases) {
    for (const std::string& text : result.expectations.assertions) {
      CaseGroup& cases = holders[text];
      if (cases.empty()) texts.push_back(text);
      if (cases.empty() || cases.back() != &result) cases.push_back(&result);
    }
  }
  std::vector<AssertionCheck> checks;
  for (const std::string& text : texts) {
    at_place("The assertion '" + text + "'",
             [&] { check_cases(parse_assertion(text), holders.at(text), checks); });
  }
  for (const CaseResult& result : results.cases) check_limits(result, checks);
  const auto was_skipped = [](const CaseResult& c) { return c.outcome.status == Status::skipped; };
  if (!results.shard && std::ranges::all_of(results.cases, was_skipped)) {
    for (AssertionCheck& check : checks) check.gate = Gate::undecided;
  }
  return checks;
}

Gate gate_of(const std::vector<AssertionCheck>& checks) {
  Gate gate = Gate::passed;
  for (const AssertionCheck& check : checks) gate = std::max(gate, check.gate);
  return gate;
}

}  // namespace peakmark

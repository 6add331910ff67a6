#include "cli/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/scratch_directory.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/terminal/progress.hpp"
#include "present/wording/wording.hpp"
#include "runner/more_repeats.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

/// Enough to settle a clean difference against a baseline of three repeats.
constexpr int kUsualMaxRepeats = 12;

struct Addition {
  std::size_t position;
  int repeats;
};

std::set<CaseIdentity> identities_in(const Plan& plan) {
  std::set<CaseIdentity> identities;
  for (const Case& spec : plan.cases) identities.insert(spec.identity());
  return identities;
}

}  // namespace

Baseline::Baseline(BaselineFlags flags, const std::vector<std::string>& tolerances)
    : flags_(std::move(flags)), base_(read_results(flags_.file)), rules_(parse_rules(tolerances)) {
  std::erase_if(rules_.tolerances,
                [](const Tolerance& rule) { return rule.key.metric != kMissingCases; });
  if (!flags_.max_repeats) return;
  max_repeats_ = at_place("--max-repeats", [&] { return parse_repeats(*flags_.max_repeats); });
}

bool Baseline::has_stacks() const {
  return std::ranges::any_of(base_.cases, [](const CaseResult& c) { return c.profile.has_stacks; });
}

void Baseline::keep_only_cases_of(const Plan& plan) {
  const std::set<CaseIdentity> planned = identities_in(plan);
  std::erase_if(base_.cases,
                [&](const CaseResult& c) { return !planned.contains(case_identity(c)); });
}

void Baseline::leave_out_filtered(const Plan& plan, const Plan& whole) {
  const std::set<CaseIdentity> planned = identities_in(plan);
  const std::set<CaseIdentity> all = identities_in(whole);
  std::erase_if(base_.cases, [&](const CaseResult& c) {
    return all.contains(case_identity(c)) && !planned.contains(case_identity(c));
  });
}

ResultsOutput Baseline::output_for(const std::string& chosen, const Plan& plan) const {
  std::filesystem::path by_default = default_output(plan);
  std::error_code ignored;
  if (equivalent(by_default, flags_.file, ignored)) {
    by_default.replace_filename(by_default.stem().native() + "-new.json");
  }
  InputFiles inputs = inputs_of(plan);
  inputs.insert(flags_.file);
  ResultsOutput output(chosen, by_default, inputs);
  check_comparison_outputs(flags_.outputs, {flags_.file, output.path()}, inputs);
  return output;
}

void Baseline::settle(const Plan& plan, Results& results) const {
  const ScratchDirectory scratch;
  const Terminal log(stderr);
  while (true) {
    const Comparison comparison = compare(base_, results, rules_);
    std::vector<Addition> additions;
    for (std::size_t i = 0; i < results.cases.size(); ++i) {
      const int done = static_cast<int>(results.cases[i].samples.size());
      const int most = max_repeats_.value_or(std::max(kUsualMaxRepeats, 4 * plan.cases[i].repeats));
      const bool is_open = comparison.cases[i].repeats_would_settle();
      if (!is_open || results.cases[i].has_idle_passes || done >= most) continue;
      additions.push_back({i, std::min(done, most - done)});
    }
    if (additions.empty()) return;

    log.line(fmt::format("Adding repeats to {}.", counted(additions.size(), "inconclusive case")));
    Progress progress(log, additions.size());
    for (const Addition& addition : additions) {
      CaseResult& result = results.cases[addition.position];
      const std::string label = case_label(result);
      add_repeats(plan.cases[addition.position], addition.repeats,
                  {scratch.path(), [&](double done) { progress.update(label, done); }}, result);
      progress.finish_case(result);
    }
  }
}

int Baseline::report(const Results& results, const std::filesystem::path& output) const {
  const Comparison comparison = compare(base_, results, rules_);
  const Terminal out(stdout);
  out.line();
  out.line(fmt::format("Against {}:", flags_.file), Style::bold);
  print_comparison(out, comparison);
  save_comparison(flags_.outputs, comparison, {flags_.file, output});
  return exit_code_for(comparison);
}

}  // namespace peakmark

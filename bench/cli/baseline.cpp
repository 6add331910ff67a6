#include "cli/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "capture/errors.hpp"
#include "capture/scratch_directory.hpp"
#include "cli/comparison_table.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "cli/wording.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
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

/// Refuses an output that is the suite or a measured program.
void spare_inputs(const ComparisonOutputs& outputs, const Plan& plan) {
  std::set<std::filesystem::path> inputs = {plan.suite_file};
  for (const Case& spec : plan.cases) inputs.insert(spec.launch.directory / spec.launch.command[0]);
  std::error_code ignored;
  for (const std::filesystem::path& input : inputs) {
    if (equivalent(input, outputs.markdown, ignored) || equivalent(input, outputs.junit, ignored)) {
      throw InputError(fmt::format(
          "The comparison would replace {}. Give each output a file of its own.", input.string()));
    }
  }
}

}  // namespace

Baseline::Baseline(BaselineFlags flags)
    : flags_(std::move(flags)), base_(read_results(flags_.file)) {
  if (!flags_.max_repeats) return;
  max_repeats_ = at_place("--max-repeats", [&] { return parse_repeats(*flags_.max_repeats); });
}

bool Baseline::has_stacks() const {
  return std::ranges::any_of(base_.cases, [](const CaseResult& c) { return c.profile.has_stacks; });
}

void Baseline::keep_only_cases_of(const Plan& plan) {
  std::set<CaseIdentity> planned;
  for (const Case& spec : plan.cases) {
    planned.insert(case_identity(spec.name, spec.params, spec.launch.allocator.name));
  }
  std::erase_if(base_.cases,
                [&](const CaseResult& c) { return !planned.contains(case_identity(c)); });
}

std::filesystem::path Baseline::choose_output(const std::string& chosen, const Plan& plan) const {
  std::filesystem::path path = peakmark::choose_output(chosen, plan);
  std::error_code ignored;
  if (chosen.empty() && equivalent(path, flags_.file, ignored)) {
    path.replace_filename(path.stem().native() + "-new.json");
  }
  check_output(path, flags_.file);
  check_comparison_outputs(flags_.outputs, {flags_.file, path});
  spare_inputs(flags_.outputs, plan);
  return path;
}

void Baseline::settle(const Plan& plan, Results& results) const {
  const ScratchDirectory scratch;
  const Terminal log(stderr);
  while (true) {
    const Comparison comparison = compare(base_, results, {});
    std::vector<Addition> additions;
    for (std::size_t i = 0; i < results.cases.size(); ++i) {
      const int done = static_cast<int>(results.cases[i].samples.size());
      const int most = max_repeats_.value_or(std::max(kUsualMaxRepeats, 4 * plan.cases[i].repeats));
      if (comparison.cases[i].gate != Gate::undecided || done >= most) continue;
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
  const Comparison comparison = compare(base_, results, {});
  const Terminal out(stdout);
  out.line();
  out.line(fmt::format("Against {}:", flags_.file), Style::bold);
  print_comparison(out, comparison);
  save_comparison(flags_.outputs, comparison, {flags_.file, output});
  return exit_code_for(comparison);
}

}  // namespace peakmark

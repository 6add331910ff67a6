#include <algorithm>

#include "cli/flags.hpp"
#include "present/terminal/plan_table.hpp"

namespace peakmark {
namespace {

struct PlanOptions {
  Request request;
  bool as_json = false;
};

int plan_cases(const PlanOptions& options) {
  Request request = options.request;
  request.allocators = {"glibc"};  // A suite's others would only repeat each plan.
  std::vector<ScenarioPlan> plans;
  for (const Case& spec : make_plan(request).cases) plans.push_back(ask_for_plan(spec));

  if (options.as_json) {
    write_plans_json(write_to_stdout, plans);
  } else {
    print_plans(Terminal(stdout), plans);
  }
  return std::ranges::any_of(plans, &ScenarioPlan::is_over_budget) ? kExitFailed : kExitFine;
}

}  // namespace

Command plan_command() {
  static PlanOptions options;
  const Flags flags = {
      {"TARGET",
       &options.request.target,
       "A scenario that plans, or a suite of them",
       {.is_required = true}},
      {"-p,--param NAME=V1,V2", &options.request.params, "Sweep a parameter"},
      json_flag(options.as_json),
  };
  return {.name = "plan",
          .summary = "Print the memory that a scenario would need, without running it",
          .flags = flags,
          .run = [] { return plan_cases(options); },
          .examples = R"(Examples:
  peakmark plan tensor -p op=svd,qr -p n=100000 -p dtype=complex128 -p budget=80GiB)",
          .notes = R"(Exit code: 1 if a plan is over its budget.)"};
}

}  // namespace peakmark

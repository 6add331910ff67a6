#include "cli/flags.hpp"
#include "present/terminal/catalogue.hpp"

namespace peakmark {
namespace {

int list_cases(const Request& request) {
  const Terminal out(stdout);
  const bool is_bare = !request.names_program() && request.params.empty();
  if (is_bare && request.target.empty()) {
    print_catalogue(out);
    return kExitFine;
  }
  const Plan plan = make_plan(request);
  if (is_bare && plan.suite_file.empty()) {
    print_scenario(out, describe_scenario(request.target));
    return kExitFine;
  }
  for (const Case& spec : plan.cases) out.line(spec.label());
  return kExitFine;
}

}  // namespace

Command list_command() {
  static Request request;
  return {.name = "list",
          .summary = "List the scenarios, suites and allocators, or a target's cases",
          .flags = target_flags(request),
          .measured = &request.command,
          .run = [] { return list_cases(request); },
          .examples = R"(Examples:
  peakmark list                              all that is built in
  peakmark list copy                         one scenario's parameters
  peakmark list suite.toml                   check a suite, and list the cases that it would run
  peakmark list --gbench build/benchmarks)"};
}

}  // namespace peakmark

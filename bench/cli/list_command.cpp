#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "model/names.hpp"
#include "present/terminal/table.hpp"
#include "suite/scenarios.hpp"
#include "suite/suite_file.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {
namespace {

void print_scenario(const Terminal& out, const Scenario& scenario) {
  out.write(scenario.name, Style::bold);
  out.line("  " + scenario.help);
  Table table{.columns = {{"parameter"}, {"type"}, {"default"}, {}}};
  for (const ScenarioParameter& parameter : scenario.parameters) {
    const std::string type = parameter.choices.empty()
                                 ? parameter.type
                                 : fmt::format("{}", fmt::join(parameter.choices, ","));
    table.rows.push_back({{parameter.name}, {type}, {parameter.default_value}, {parameter.help}});
  }
  if (!table.rows.empty()) print_table(out, table);
}

void print_suites(const Terminal& out) {
  out.line("Suites", Style::bold);
  Table table{.columns = {{}, {}}};
  for (const std::string& name : built_in_suites()) {
    table.rows.push_back({{name}, {read_suite(built_in_suite_file(name), {}).description}});
  }
  print_table(out, table);
}

void print_allocators(const Terminal& out) {
  out.line("Allocators", Style::bold);
  Table table{.columns = {{}, {}}};
  for (const std::string_view name : kAllocatorNames) {
    try {
      const Allocator allocator = find_allocator(name);
      table.rows.push_back(
          {{allocator.name}, {allocator.version.empty() ? "installed" : allocator.version}});
    } catch (const InputError& missing) {
      table.rows.push_back({{std::string(name)}, {missing.what(), Style::warning}});
    }
  }
  print_table(out, table);
}

int list_cases(const Request& request) {
  const Terminal out(stdout);
  const bool is_bare = !request.names_program() && request.params.empty();
  if (is_bare && request.target.empty()) {
    for (const std::string& name : built_in_scenarios()) {
      print_scenario(out, describe_scenario(name));
      out.line();
    }
    print_suites(out);
    out.line();
    print_allocators(out);
    return kExitFine;
  }
  const Plan plan = make_plan(request);
  if (is_bare && plan.suite_file.empty()) {
    print_scenario(out, describe_scenario(request.target));
    return kExitFine;
  }
  for (const Case& spec : plan.cases) {
    out.line(spec.label());
  }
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

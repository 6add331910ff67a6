#include "present/terminal/catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "present/terminal/table.hpp"
#include "suite/suite_file.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {
namespace {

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

}  // namespace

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

void print_catalogue(const Terminal& out) {
  for (const std::string& name : built_in_scenarios()) {
    print_scenario(out, describe_scenario(name));
    out.line();
  }
  print_suites(out);
  out.line();
  print_allocators(out);
}

}  // namespace peakmark

#include "suite/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/names.hpp"
#include "suite/complaints.hpp"
#include "suite/gbench.hpp"
#include "suite/placeholders.hpp"
#include "suite/scenarios.hpp"
#include "suite/settings.hpp"
#include "suite/values.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {
namespace {

/// A double, which a huge product cannot wrap around.
double count_cases(const Benchmark& benchmark) {
  auto count = static_cast<double>(benchmark.allocators.size());
  for (const Axis& axis : benchmark.axes) count *= static_cast<double>(axis.values.size());
  return count;
}

void check_count(double count) {
  if (count <= kMaxCases) return;
  throw InputError(fmt::format(
      "The matrix has {:.12g} cases, and the limit is 100,000. Sweep fewer values at once.",
      count));
}

bool mentions(const Benchmark& benchmark, const std::string& placeholder) {
  const auto has_it = [&](const std::string& text) {
    return text.find(placeholder) != std::string::npos;
  };
  return std::ranges::any_of(benchmark.command, has_it) || has_it(benchmark.setup_line) ||
         std::ranges::any_of(benchmark.setup_command, has_it) ||
         std::ranges::any_of(benchmark.environment,
                             [&](const auto& variable) { return has_it(variable.second); });
}

void check_benchmark(const Benchmark& benchmark) {
  std::set<std::string_view> names;
  for (const Axis& axis : benchmark.axes) {
    check_axis(axis);
    if (names.insert(axis.name).second) continue;
    reject(axis.place, "The parameter is given twice. Give all its values at once, as NAME=V1,V2.");
  }
  if (!benchmark.filter.empty() && benchmark.kind != CaseKind::gbench) {
    reject(benchmark.place, "A filter only applies to a Google Benchmark binary.");
  }
  const bool has_setup = !benchmark.setup_line.empty() || !benchmark.setup_command.empty();
  if (has_setup && benchmark.kind == CaseKind::scenario) {
    reject(benchmark.place, "A scenario makes its own input, and takes no set-up command.");
  }
  std::error_code ignored;
  if (!benchmark.directory.empty() && !is_directory(benchmark.directory, ignored)) {
    reject(benchmark.place, fmt::format("There is no folder {}.", benchmark.directory.string()));
  }
}

/// Checks the axes of a benchmark that takes its parameters through placeholders.
std::vector<std::string> unused_parameters(const Benchmark& benchmark) {
  std::vector<std::string> unused;
  for (const Axis& axis : benchmark.axes) {
    const bool holds_sizes = mentions(benchmark, "{" + axis.name + ":bytes}");
    check_for_decimal_comma(axis, holds_sizes);
    if (!holds_sizes && !mentions(benchmark, "{" + axis.name + "}")) unused.push_back(axis.name);
  }
  return unused;
}

std::vector<Parameters> combinations(const std::vector<Axis>& axes) {
  std::vector<Parameters> points(1);
  for (const Axis& axis : axes) {
    std::vector<Parameters> longer;
    for (const Parameters& point : points) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(point).push_back({axis.name, value});
      }
    }
    points = std::move(longer);
  }
  return points;
}

/// All that the three kinds of case share, except the allocator.
Case make_case(const Benchmark& benchmark, const Parameters& params) {
  Case result{.name = benchmark.name, .kind = benchmark.kind, .params = params};
  CaptureOptions& launch = result.launch;
  for (const std::string& word : benchmark.command) {
    launch.command.push_back(fill_placeholders(word, params));
  }
  for (const std::string& word : benchmark.setup_command) {
    result.setup.push_back(fill_placeholders(word, params));
  }
  if (!benchmark.setup_line.empty()) result.setup = shell_command(benchmark.setup_line, params);
  for (const auto& [name, value] : benchmark.environment) {
    launch.environment[name] = fill_placeholders(value, params);
  }
  launch.directory = benchmark.directory;
  launch.wrappers = benchmark.wrappers;
  result.expectations = benchmark.expectations;
  result.settings = benchmark.settings;
  apply_settings(result);
  return result;
}

class Expansion {
 public:
  void add(const Benchmark& benchmark) {
    if (benchmark.kind == CaseKind::scenario) return add_scenario(benchmark);
    const std::vector<std::string> unused = unused_parameters(benchmark);
    for (const Parameters& params : combinations(benchmark.axes)) {
      at_place(benchmark.place, [&] {
        Case point = make_case(benchmark, params);
        point.unused_params = unused;
        if (benchmark.kind == CaseKind::gbench) return add_gbench(benchmark, point);
        add_command(benchmark, std::move(point));
      });
    }
  }

  std::vector<Case> take_cases() { return std::move(cases_); }

 private:
  void add_command(const Benchmark& benchmark, Case point) {
    const std::string& program = point.launch.command[0];
    if (point.name.empty()) point.name = std::filesystem::path(program).filename();
    // A set-up may be what builds the program.
    if (point.setup.empty() && !point.launch.environment.contains("PATH")) {
      check_executable(program, benchmark.directory);
    }
    add_for_each_allocator(benchmark, std::move(point));
  }

  void add_gbench(const Benchmark& benchmark, Case binary) {
    std::string& program = binary.launch.command[0];
    std::error_code ignored;
    if (program.find('/') == std::string::npos &&
        is_regular_file(benchmark.directory / program, ignored)) {
      program.insert(0, "./");
    }
    const std::vector<std::string> names = list_gbench_cases(
        {binary.launch.command, benchmark.directory, binary.launch.environment}, benchmark.filter);
    check_count(static_cast<double>(names.size()) * count_cases(benchmark));
    std::set<std::string_view> seen;
    for (const std::string& name : names) {
      if (!seen.insert(name).second) continue;
      Case point = binary;
      point.name = benchmark.name.empty() ? name : benchmark.name + "/" + name;
      for (const std::string& flag : gbench_flags(name)) point.launch.command.push_back(flag);
      add_for_each_allocator(benchmark, std::move(point));
    }
  }

  void add_scenario(const Benchmark& benchmark) {
    const Scenario scenario = at_place(benchmark.place, [&] {
      return describe_scenario(benchmark.command[0], benchmark.directory);
    });
    for (const Axis& axis : benchmark.axes) check_scenario_axis(scenario, axis);
    Parameters defaults;
    for (const ScenarioParameter& parameter : scenario.parameters) {
      if (std::ranges::count(benchmark.axes, parameter.name, &Axis::name) != 0) continue;
      defaults.push_back({parameter.name, parameter.default_value});
    }
    for (const Parameters& params : combinations(benchmark.axes)) {
      Case point = make_case(benchmark, params);
      if (point.name.empty()) point.name = scenario.name;
      point.defaults = defaults;
      point.launch.command = {scenario.program};
      for (const auto& [name, value] : params) {
        point.launch.command.push_back(fmt::format("--param={}={}", name, value));
      }
      point.setup = point.launch.command;
      point.setup.emplace_back("--peakmark_setup");
      at_place(benchmark.place, [&] { add_for_each_allocator(benchmark, std::move(point)); });
    }
  }

  void add_for_each_allocator(const Benchmark& benchmark, Case point) {
    for (const std::string& name : benchmark.allocators) {
      if (!identities_.insert(case_identity(point.name, point.params, name)).second) {
        throw InputError(
            fmt::format("The case '{}' is there twice. Give one of the benchmarks another name.",
                        case_label(point.name, point.params, name)));
      }
      if (!allocators_.contains(name)) allocators_.emplace(name, find_allocator(name));
      point.launch.allocator = allocators_.at(name);
      cases_.push_back(point);
    }
    check_count(static_cast<double>(cases_.size()));
  }

  std::vector<Case> cases_;
  std::map<std::string, Allocator> allocators_;
  std::set<CaseIdentity> identities_;
};

}  // namespace

std::string describe_unused(const std::string& parameter) {
  return fmt::format("The parameter '{0}' has no effect, because {{{0}}} is not in the command.",
                     parameter);
}

std::vector<Case> expand(const std::vector<Benchmark>& benchmarks) {
  double count = 0;
  for (const Benchmark& benchmark : benchmarks) count += count_cases(benchmark);
  check_count(count);
  for (const Benchmark& benchmark : benchmarks) check_benchmark(benchmark);

  Expansion expansion;
  for (const Benchmark& benchmark : benchmarks) expansion.add(benchmark);
  return expansion.take_cases();
}

}  // namespace peakmark

#include "suite/request.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "suite/case_secrets.hpp"
#include "suite/complaints.hpp"
#include "suite/expectations.hpp"
#include "suite/matrix.hpp"
#include "suite/scenarios.hpp"
#include "suite/selectors.hpp"
#include "suite/suite_file.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> parameters_taken_by(const Benchmark& benchmark) {
  std::vector<std::string> names;
  if (benchmark.kind != CaseKind::scenario) {
    for (const Axis& axis : benchmark.axes) names.push_back(axis.name);
    return names;
  }
  const Scenario scenario = at_place(benchmark.place, [&] {
    return describe_scenario(benchmark.command[0], benchmark.directory);
  });
  for (const ScenarioParameter& parameter : scenario.parameters) names.push_back(parameter.name);
  return names;
}

/// Gives the axis to each of a suite's benchmarks that takes it, in place of its own values.
void override_axis(const Axis& axis, std::vector<Benchmark>& benchmarks) {
  std::set<std::string> known;
  for (Benchmark& benchmark : benchmarks) {
    const std::vector<std::string> taken = parameters_taken_by(benchmark);
    known.insert(taken.begin(), taken.end());
    if (std::ranges::count(taken, axis.name) == 0) continue;
    const auto own = std::ranges::find(benchmark.axes, axis.name, &Axis::name);
    // An axis from an earlier flag stays, so that giving one twice is reported.
    if (own != benchmark.axes.end() && own->place != axis.place) {
      *own = axis;
    } else {
      benchmark.axes.push_back(axis);
    }
  }
  if (known.contains(axis.name)) return;
  reject(axis.place, unknown_name("parameter", axis.name, {known.begin(), known.end()}));
}

/// The words that choose the suite's cases as it is written, but that flags may have set aside.
std::set<std::string> replaced_words(const Request& request, const Suite& suite) {
  std::set<std::string> swept;
  for (const std::string& text : request.params) swept.insert(parse_axis(text).name);
  std::set<std::string> words;
  for (const Benchmark& benchmark : suite.benchmarks) {
    if (!request.allocators.empty()) {
      words.insert(benchmark.allocators.begin(), benchmark.allocators.end());
    }
    for (const Axis& axis : benchmark.axes) {
      if (!swept.contains(axis.name)) continue;
      for (const std::string& value : axis.values) words.insert(axis.name + "=" + value);
    }
  }
  return words;
}

std::vector<Benchmark> from_suite(const Request& request, Suite suite,
                                  std::set<std::string>& replaced) {
  if (!request.name.empty() || !request.setup.empty() || !request.filter.empty()) {
    throw InputError("--name, --setup and --filter do not apply to a suite. Set them in its file.");
  }
  replaced = replaced_words(request, suite);
  for (const std::string& text : request.params) override_axis(parse_axis(text), suite.benchmarks);
  return std::move(suite.benchmarks);
}

Benchmark from_flags(const Request& request, CaseKind kind, std::vector<std::string> command) {
  Benchmark benchmark{.name = request.name,
                      .kind = kind,
                      .command = std::move(command),
                      .filter = request.filter,
                      .setup_line = request.setup};
  for (const std::string& text : request.params) benchmark.axes.push_back(parse_axis(text));
  return benchmark;
}

[[noreturn]] void reject_target(const std::string& target) {
  if (target.find('/') != std::string::npos || target.ends_with(".toml")) {
    throw InputError(fmt::format("There is no suite or scenario file {}.", target));
  }
  std::vector<std::string> names = built_in_scenarios();
  for (const std::string& suite : built_in_suites()) names.push_back(suite);
  throw InputError(fmt::format("{} To measure a command, write: peakmark run -- {}",
                               unknown_name("scenario or suite", target, names), target));
}

std::vector<Benchmark> from_target(const Request& request, Plan& plan,
                                   std::set<std::string>& replaced) {
  const std::string target = request.target.empty() ? "quick" : request.target;
  plan.name = fs::path(target).stem();
  if (std::ranges::count(built_in_suites(), target) != 0) {
    plan.suite_file = built_in_suite_file(target);
    return from_suite(request, read_suite(plan.suite_file, {}), replaced);
  }
  const bool is_toml = target.ends_with(".toml");
  if (std::ranges::count(built_in_scenarios(), target) != 0 ||
      (!is_toml && is_scenario_program(target))) {
    return {from_flags(request, CaseKind::scenario, {target})};
  }
  std::error_code ignored;
  if (!fs::exists(target, ignored) || fs::is_directory(target, ignored)) reject_target(target);
  if (!is_toml && access(target.c_str(), X_OK) == 0) {
    throw InputError(fmt::format(
        "{0} is a program, but not a scenario. Write `peakmark run -- {0}` to measure it as a "
        "command, or `peakmark run --gbench {0}` if it uses Google Benchmark.",
        target));
  }
  plan.suite_file = target;
  const bool is_piped = !fs::is_regular_file(target, ignored) || target.starts_with("/dev/");
  const fs::path folder = is_piped ? fs::path() : plan.suite_file.parent_path();
  return from_suite(request, read_suite(target, folder), replaced);
}

std::vector<Benchmark> from_program(const Request& request, Plan& plan) {
  if (!request.target.empty()) {
    throw InputError(fmt::format(
        "Give either '{}' or a program to measure, not both. A suite file can mix them.",
        request.target));
  }
  std::vector<std::string> command = request.command;
  if (!request.gbench.empty()) command.insert(command.begin(), request.gbench);
  plan.name = fs::path(command[0]).filename();
  const CaseKind kind = request.gbench.empty() ? CaseKind::command : CaseKind::gbench;
  return {from_flags(request, kind, command)};
}

}  // namespace

Plan make_plan(const Request& request) {
  Plan plan;
  std::set<std::string> replaced;
  std::vector<Benchmark> benchmarks =
      request.names_program() ? from_program(request, plan) : from_target(request, plan, replaced);
  if (!request.name.empty()) plan.name = request.name;
  for (Benchmark& benchmark : benchmarks) {
    if (!request.allocators.empty()) benchmark.allocators = parse_allocators(request.allocators);
    benchmark.wrappers.insert(benchmark.wrappers.end(), request.wrappers.begin(),
                              request.wrappers.end());
    parse_settings(request.settings, benchmark.settings);
  }
  plan.cases = expand(benchmarks);
  find_secrets(plan.cases);
  if (!request.allows_idle_rules) {
    Expectations flags = request.expectations;
    for (const std::string& text : request.unsaved_tolerances) flags.tolerances.push_back(text);
    check_selectors(plan.cases, flags, replaced);
  }
  apply_expectations(request, plan.cases);
  for (Case& spec : plan.cases) mask_secrets(plan.suite_file, spec);
  return plan;
}

}  // namespace peakmark

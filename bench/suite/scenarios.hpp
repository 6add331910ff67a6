#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "suite/benchmark.hpp"

// See docs/scenario-internals.md. Each function throws InputError.

namespace peakmark {

struct ScenarioParameter {
  std::string name;
  std::string type;
  std::string default_value;
  std::string help;
  std::vector<std::string> choices;
};

struct Scenario {
  std::string name;
  std::string help;
  std::filesystem::path program;
  std::vector<ScenarioParameter> parameters;

  [[nodiscard]] const ScenarioParameter* find(std::string_view parameter_name) const;
};

[[nodiscard]] std::vector<std::string> built_in_scenarios();
[[nodiscard]] std::vector<std::string> built_in_suites();
[[nodiscard]] std::filesystem::path built_in_suite_file(const std::string& name);

/// Whether a file is a scenario, judged without running it.
[[nodiscard]] bool is_scenario_program(const std::filesystem::path& file);

/// Asks a built-in scenario, or else the program at a path from `directory`, what it takes.
[[nodiscard]] Scenario describe_scenario(const std::string& name_or_path,
                                         const std::filesystem::path& directory = {});

/// Checks that the scenario has the parameter, and that each value suits its type.
void check_scenario_axis(const Scenario& scenario, const Axis& axis);

}  // namespace peakmark

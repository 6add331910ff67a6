#include "suite/scenarios.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <peakmark/size.hpp>

#include "base/installation.hpp"
#include "model/json_reader.hpp"
#include "suite/complaints.hpp"
#include "suite/query.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

fs::path scenario_folder() { return installation_prefix() / "libexec/peakmark/scenarios"; }
fs::path suite_folder() { return installation_prefix() / "share/peakmark/suites"; }

std::vector<std::string> names_in(const fs::path& folder, std::string_view extension) {
  std::vector<std::string> names;
  std::error_code is_missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, is_missing)) {
    if (entry.is_regular_file() && entry.path().extension() == extension) {
      names.push_back(entry.path().stem());
    }
  }
  std::ranges::sort(names);
  return names;
}

fs::path find_program(const std::string& name_or_path, const fs::path& directory) {
  const std::vector<std::string> built_in = built_in_scenarios();
  if (std::ranges::count(built_in, name_or_path) != 0) return scenario_folder() / name_or_path;
  const fs::path file = directory / name_or_path;
  if (is_scenario_program(file)) return fs::absolute(file).lexically_normal();
  if (name_or_path.find('/') == std::string::npos) {
    throw InputError(unknown_name("scenario", name_or_path, built_in));
  }
  check_executable(name_or_path, directory);
  throw InputError(fmt::format(
      "{} is not built on <peakmark/scenario.hpp>. Run it as a command, or as a gbench binary.",
      name_or_path));
}

Scenario parse_description(const JsonValue& description) {
  Scenario scenario;
  scenario.name = description["name"].text();
  scenario.help = description["help"].text();
  for (const JsonValue& item : description["parameters"].items()) {
    ScenarioParameter& parameter = scenario.parameters.emplace_back();
    parameter.name = item["name"].text();
    parameter.type = item["type"].text();
    parameter.default_value = item["default"].text();
    parameter.help = item["help"].text();
    if (const auto choices = item.find("choices")) parameter.choices = choices->texts();
  }
  return scenario;
}

/// The scenario has the last word. This only catches plain mistakes before anything has run.
void check_value(const ScenarioParameter& parameter, const std::string& value) {
  if (parameter.type == "size") parse_size(value);
  if (parameter.type == "choice" && std::ranges::count(parameter.choices, value) == 0) {
    throw InputError(unknown_name(parameter.name, value, parameter.choices));
  }
  const bool is_numeric = parameter.type == "integer" || parameter.type == "real";
  if (is_numeric && value.find_first_of("0123456789") == std::string::npos) {
    throw InputError(fmt::format("'{}' is not a number, which {} takes.", value, parameter.name));
  }
}

}  // namespace

const ScenarioParameter* Scenario::find(std::string_view parameter_name) const {
  const auto found = std::ranges::find(parameters, parameter_name, &ScenarioParameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

std::vector<std::string> built_in_scenarios() { return names_in(scenario_folder(), ""); }
std::vector<std::string> built_in_suites() { return names_in(suite_folder(), ".toml"); }
fs::path built_in_suite_file(const std::string& name) { return suite_folder() / (name + ".toml"); }

bool is_scenario_program(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return false;
  constexpr std::string_view kMark = "peakmark_describe";
  std::ifstream stream(file, std::ios::binary);
  std::string window;
  std::string piece(1 << 16, '\0');
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    window.append(piece, 0, static_cast<std::size_t>(stream.gcount()));
    if (window.find(kMark) != std::string::npos) return true;
    window.erase(0, window.size() - std::min(window.size(), kMark.size()));
  }
  return false;
}

Scenario describe_scenario(const std::string& name_or_path, const fs::path& directory) {
  const fs::path program = find_program(name_or_path, directory);
  const std::string answer = ask({{program, "--peakmark_describe"}, directory});
  try {
    Scenario scenario = parse_description(JsonDocument(answer).root());
    scenario.program = program;
    return scenario;
  } catch (const JsonError& error) {
    throw InputError(fmt::format("Cannot read the description that {} gives of itself: {}.",
                                 program.string(), error.what()));
  }
}

void check_scenario_axis(const Scenario& scenario, const Axis& axis) {
  const ScenarioParameter* const parameter = scenario.find(axis.name);
  if (parameter == nullptr) {
    std::vector<std::string> names(scenario.parameters.size());
    std::ranges::transform(scenario.parameters, names.begin(), &ScenarioParameter::name);
    reject(axis.place, unknown_name("parameter", axis.name, names));
  }
  if (parameter->type == "size") check_for_decimal_comma(axis, true);
  for (const std::string& value : axis.values) {
    at_place(axis.place, [&] { check_value(*parameter, value); });
  }
}

}  // namespace peakmark

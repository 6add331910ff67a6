#include "driver.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <peakmark/driver.hpp>

#include "python.hpp"

namespace peakmark {
namespace {

std::optional<std::string>& report_of_takeover() {
  static std::optional<std::string> path;
  return path;
}

scenario::Command driver_command(const Driver& driver, const char* function,
                                 const std::string& report, const DriverValues& values) {
  scenario::Command command = scenario::python_command("peakmark.driver");
  command.insert(command.end(), {driver.module, function, report});
  for (const DriverValue& value : values) command.push_back(value.name + "=" + value.text);
  return command;
}

}  // namespace

void scenario::let_drivers_take_over(const std::vector<std::string>& benchmark_flags) {
  constexpr std::string_view kOut = "--benchmark_out=";
  report_of_takeover() = "/dev/null";
  for (const std::string& flag : benchmark_flags) {
    if (flag.starts_with(kOut)) report_of_takeover() = flag.substr(kOut.size());
  }
}

void require_driver(const Driver& driver) { scenario::choose_python(driver.packages); }

void run_driver_setup(const Driver& driver, const DriverValues& values) {
  scenario::run_to_end(driver_command(driver, "set_up", "/dev/null", values));
}

void run_driver(benchmark::State& state, const Driver& driver, const DriverValues& values) {
  if (const std::optional<std::string>& report = report_of_takeover()) {
    scenario::become(driver_command(driver, "run", *report, values));
  }
  const std::filesystem::path report = scratch_folder() / "peakmark-driver.json";
  for ([[maybe_unused]] auto _ : state) {
    scenario::run_to_end(driver_command(driver, "run", report, values));
  }
  const nlohmann::json whole = nlohmann::json::parse(std::ifstream(report));
  for (const auto& member : whole.at("benchmarks").at(0).items()) {
    if (member.value().is_number()) state.counters[member.key()] = member.value().get<double>();
  }
}

}  // namespace peakmark

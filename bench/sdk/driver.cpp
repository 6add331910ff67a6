#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <peakmark/driver.hpp>
#include <stdexcept>
#include <system_error>

#include "internal.hpp"
#include "python/interpreters.hpp"
#include "python/start_logged.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;
using scenario::ExitCode;
using Command = std::vector<std::string>;

std::optional<std::string> report_of_takeover;

/// A built-in scenario is PREFIX/libexec/peakmark/scenarios/NAME.
fs::path prefix() {
  return (fs::read_symlink("/proc/self/exe").parent_path() / "../../..").lexically_normal();
}

Command command_for(const std::string& interpreter, const std::string& module) {
  const fs::path folder = python::package_folder(prefix());
  if (!fs::exists(folder / "peakmark/driver.py")) {
    throw std::runtime_error((folder / "peakmark/driver.py").string() +
                             " is missing. Build or install peakmark again.");
  }
  return python::command(interpreter, prefix(), "from " + module + " import main; main()");
}

struct Ending {
  /// Empty if the program could not be started or was killed.
  std::optional<ExitCode> code;
  std::vector<std::string> lines;
};

Ending run_logged(const Command& command) {
  const fs::path log = scratch_folder() / "peakmark-python.log";
  const std::optional<pid_t> pid = python::start_logged(command, log);
  if (!pid) return {};

  int status = 0;
  while (waitpid(*pid, &status, 0) < 0 && errno == EINTR) {
  }
  Ending ending;
  if (WIFEXITED(status)) ending.code = static_cast<ExitCode>(WEXITSTATUS(status));
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) ending.lines.push_back(line);
  return ending;
}

/// Waits for a command that follows the protocol's exit codes, and throws what its code means.
void run_to_end(const Command& command) {
  Ending ending = run_logged(command);
  if (ending.code == ExitCode::kRight) return;
  if (!ending.code || ending.lines.empty()) {
    ending.lines.push_back(command[0] + " was killed, or ended without saying why.");
  }
  const std::string reason = ending.lines.back();
  ending.lines.pop_back();
  for (const std::string& line : ending.lines) std::cerr << line << '\n';
  if (ending.code == ExitCode::kSkipped) skip(reason);
  if (ending.code == ExitCode::kBadParameter) throw ParameterError(reason);
  throw std::runtime_error(reason);
}

Command driver_command(const Driver& driver, const char* function, const std::string& report,
                       const DriverValues& values) {
  std::string interpreter;  // As peakmark.driver_packages noted it in set-up.
  std::getline(std::ifstream(fixture("peakmark-python")), interpreter, '\0');
  Command command = command_for(interpreter, "peakmark.driver");
  command.insert(command.end(), {driver.module, function, report});
  for (const DriverValue& value : values) command.push_back(value.name + "=" + value.text);
  return command;
}

}  // namespace

void scenario::let_drivers_take_over(const std::string& report) { report_of_takeover = report; }

void require_driver(const Driver& driver) {
  std::string advice;
  for (const std::string& interpreter : python::interpreters_for_drivers(prefix())) {
    Command command = command_for(interpreter, "peakmark.driver_packages");
    command.push_back(scratch_folder());
    command.insert(command.end(), driver.packages.begin(), driver.packages.end());
    const Ending ending = run_logged(command);
    if (ending.code == ExitCode::kRight) return;
    if (ending.code == ExitCode::kSkipped && advice.empty() && !ending.lines.empty()) {
      advice = ending.lines.back();
    }
  }
  if (!advice.empty()) skip(advice);
  if (const std::optional<std::string> chosen = python::chosen_interpreter()) {
    throw ParameterError("PEAKMARK_PYTHON=" + *chosen +
                         " does not run as Python 3.10 or later. Correct it, or unset it.");
  }
  skip("This library needs Python 3.10 or later. Install it, or set PEAKMARK_PYTHON to one.");
}

void run_driver_setup(const Driver& driver, const DriverValues& values) {
  run_to_end(driver_command(driver, "set_up", "/dev/null", values));
}

void run_driver(benchmark::State& state, const Driver& driver, const DriverValues& values) {
  if (report_of_takeover) {
    const Command command = driver_command(driver, "run", *report_of_takeover, values);
    execv(command[0].c_str(), python::pointers_to(command).data());
    throw std::system_error(errno, std::generic_category(), "Cannot run " + command[0]);
  }
  const std::filesystem::path report = scratch_folder() / "peakmark-driver.json";
  for ([[maybe_unused]] auto _ : state) {
    run_to_end(driver_command(driver, "run", report, values));
  }
  const auto whole = nlohmann::ordered_json::parse(std::ifstream(report));
  for (const auto& member : whole.at("benchmarks").at(0).items()) {
    if (member.value().is_number()) state.counters[member.key()] = member.value().get<double>();
  }
}

}  // namespace peakmark

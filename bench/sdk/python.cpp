#include "python.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <optional>
#include <peakmark/scenario.hpp>
#include <stdexcept>
#include <system_error>

#include "outcome.hpp"
#include "python/interpreters.hpp"
#include "python/start_logged.hpp"

namespace peakmark::scenario {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChoiceFile = "peakmark-python";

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

}  // namespace

void choose_python(const std::vector<std::string>& packages) {
  std::string advice;
  for (const std::string& interpreter : python::interpreters_for_drivers(prefix())) {
    Command command = command_for(interpreter, "peakmark.driver_packages");
    command.push_back(scratch_folder());
    command.insert(command.end(), packages.begin(), packages.end());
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

Command python_command(const std::string& module) {
  std::string interpreter;
  std::getline(std::ifstream(fixture(kChoiceFile)), interpreter, '\0');
  return command_for(interpreter, module);
}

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

void become(const Command& command) {
  execv(command[0].c_str(), python::pointers_to(command).data());
  throw std::system_error(errno, std::generic_category(), "Cannot run " + command[0]);
}

}  // namespace peakmark::scenario

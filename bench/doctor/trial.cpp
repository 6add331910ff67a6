#include "doctor/trial.hpp"

#include <sstream>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "capture/capture.hpp"
#include "model/names.hpp"

namespace peakmark::doctor {

TrialResult try_command(const std::vector<std::string>& command, ProbeMode probe,
                        const Allocator& allocator) {
  TrialResult result;
  try {
    result.measurement = capture({.command = command,
                                  .allocator = allocator,
                                  .probe = probe,
                                  .limits = {.timeout_seconds = 120}});
  } catch (const InputError& error) {
    result.fault = error.what();
    return result;
  }

  // Drivers print lines of their own.
  constexpr std::string_view kFound = "found: ";
  std::string last_line = "It failed without saying why";
  std::istringstream lines(result.measurement.output_tail);
  for (std::string line; std::getline(lines, line); last_line = line) {
    if (line.starts_with(kFound)) result.found.push_back(line.substr(kFound.size()));
  }
  const Outcome& outcome = result.measurement.outcome;
  if (outcome.status == Status::timeout) {
    result.fault = "It hung when it was tried";
  } else if (outcome.signal_number) {
    result.fault = "It crashed when it was tried (" + signal_name(*outcome.signal_number) + ")";
  } else if (outcome.status != Status::ok) {
    result.fault = last_line;
  }
  return result;
}

TrialResult run_trial(std::vector<std::string> arguments, ProbeMode probe,
                      const Allocator& allocator) {
  try {
    arguments.insert(arguments.begin(), installed_part("trial"));
  } catch (const InputError& missing) {
    return {.fault = missing.what()};
  }
  return try_command(arguments, probe, allocator);
}

}  // namespace peakmark::doctor

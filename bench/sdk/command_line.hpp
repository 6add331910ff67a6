#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace peakmark::scenario {

enum class Action { kRun, kSetup, kPlan, kDescribe, kHelp };

/// The calls of docs/scenario-protocol.md.
struct CommandLine {
  Action action = Action::kRun;
  /// Absent when the program runs alone.
  std::optional<std::string> scratch;
  std::vector<std::string> assignments;
  std::vector<std::string> benchmark_flags;
};

/// Takes the arguments after the program's name. Throws ParameterError.
[[nodiscard]] CommandLine read_command_line(std::span<char* const> arguments);

}  // namespace peakmark::scenario

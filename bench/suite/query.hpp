#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace peakmark {

/// A question for another program, such as "which benchmarks do you have?".
struct Query {
  std::vector<std::string> command;
  std::filesystem::path directory;                 ///< Empty for the current one.
  std::map<std::string, std::string> environment;  ///< Added to peakmark's own.
  double timeout_seconds = 60;
  std::string hidden_prefix;  ///< Unless empty, peakmark's variables that start so are left out.
  bool ignores_terminal_signals = false;
  bool takes_any_exit_code = false;
};

/// The program's standard output. Throws InputError, with the end of its standard error, if it
/// cannot start, fails, takes too long or prints without end.
[[nodiscard]] std::string ask(const Query& query);

/// Throws LaunchError unless the program can be run from `directory`, by its path or through PATH.
void check_executable(const std::string& program, const std::filesystem::path& directory);

}  // namespace peakmark

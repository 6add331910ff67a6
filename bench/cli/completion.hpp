// The shell asks peakmark what may come next, so completion follows the flags' own definitions.
#pragma once

#include <string>
#include <vector>

namespace peakmark {

struct FlagShape {
  std::vector<std::string> names;  ///< With their dashes. A positional argument has one without.
  bool takes_value = false;
  std::string type_name;
  std::string help;
};

struct CommandShape {
  std::string name;  ///< Empty for peakmark itself.
  std::vector<FlagShape> flags;
  bool takes_command = false;
};

struct CompletionOptions {
  std::string shell = "bash";
};
/// Prints the script.
int completion_command(const CompletionOptions& options);

/// Answers the script: what the shell should add of its own (`nothing`, `files` or `commands`),
/// then a word on each line. `line` ends at the cursor; `fragment` is the end of it that the shell
/// will replace.
void print_completions(const std::vector<CommandShape>& commands, const std::string& line,
                       const std::string& fragment);

inline constexpr const char* kCompletionExamples = R"(Example, for ~/.bashrc:
  source <(peakmark completion bash))";

}  // namespace peakmark

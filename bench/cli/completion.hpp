#pragma once

#include "cli/command.hpp"

namespace peakmark {

/// Answers the shell's script: what the shell should add of its own (`nothing`, `files` or
/// `commands`), then a word on each line. `line` ends at the cursor; `fragment` is the end of it
/// that the shell will replace.
void print_completions(const std::vector<Command>& commands, const std::string& line,
                       const std::string& fragment);

}  // namespace peakmark

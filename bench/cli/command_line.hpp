#pragma once

#include <string>
#include <vector>

namespace peakmark {

/// Parses the arguments after the program's name, runs their command and returns its exit code.
[[nodiscard]] int run_command_line(const std::vector<std::string>& arguments);

}  // namespace peakmark

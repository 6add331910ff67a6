#pragma once

#include <string>
#include <vector>

namespace peakmark::scenario {

using Command = std::vector<std::string>;

/// Finds the first Python that has the packages, records their versions, and notes the choice in
/// the scratch folder. Skips the case if there is none.
void choose_python(const std::vector<std::string>& packages);

/// The command that calls a module's `main` in the Python that set-up chose.
[[nodiscard]] Command python_command(const std::string& module);

/// Waits for a command that follows the protocol's exit codes, and throws what its code means.
void run_to_end(const Command& command);

[[noreturn]] void become(const Command& command);

}  // namespace peakmark::scenario

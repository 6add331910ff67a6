#pragma once

#include "cli/command.hpp"

// Written here and not by CLI11, whose later versions reflow the examples into one paragraph.

namespace peakmark {

/// Examples first, then the commands under their headings.
[[nodiscard]] std::string main_help(const std::vector<Command>& commands);

/// Examples first, then the flags under their headings.
[[nodiscard]] std::string help_of(const Command& command);

/// It refers to `commands`, which must outlive it.
[[nodiscard]] Command help_command(const std::vector<Command>& commands);

/// Of the commands that are not hidden.
[[nodiscard]] Words shown_names(const std::vector<Command>& commands);

}  // namespace peakmark

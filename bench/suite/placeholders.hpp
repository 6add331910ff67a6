#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// Replaces {name} by a value as typed and {name:bytes} by its number. Other braces stay, and so
/// do braces inside a value. Throws InputError if {name:bytes} meets a value that is not a size.
[[nodiscard]] std::string fill_placeholders(std::string_view text, const Parameters& params);

/// A command that runs a line in /bin/sh. Each placeholder becomes a quoted reference to an
/// argument of the shell, so that a value is never read as shell code. Throws InputError where
/// that cannot be done: in a here-document, and in arithmetic unless the value is a whole number.
[[nodiscard]] std::vector<std::string> shell_command(std::string_view line,
                                                     const Parameters& params);

/// Splits a line at spaces, with quotes and backslashes as in a shell, and expands nothing.
/// Throws InputError for an open quote, or for syntax that only a shell could run.
[[nodiscard]] std::vector<std::string> split_words(std::string_view line);

}  // namespace peakmark

#pragma once

#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "history/series.hpp"

namespace peakmark {

/// A track's changes, oldest first, its acceptances, and how to follow up the latest rise.
void print_track(const Terminal& out, const std::string& history, const Track& track,
                 const std::vector<Series>& series);

/// "2031-01-31 at 5f3a9c1e0b".
[[nodiscard]] std::string night_label(const Entry& entry);

/// The command that accepts a night.
[[nodiscard]] std::string accept_line(const std::string& history, const std::string& night_id);

/// On standard error.
void print_history_warnings(const std::vector<std::string>& warnings);

}  // namespace peakmark

#pragma once

#include <string>
#include <vector>

#include "cli/history_wording.hpp"
#include "cli/terminal.hpp"
#include "history/series.hpp"

namespace peakmark {

/// A track's changes, oldest first, its acceptances, and how to follow up the latest rise.
void print_track(const Terminal& out, const std::string& history, const Track& track,
                 const std::vector<Series>& series);

/// On standard error.
void print_history_warnings(const std::vector<std::string>& warnings);

}  // namespace peakmark

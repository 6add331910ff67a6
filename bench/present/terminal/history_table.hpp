#pragma once

#include <string>
#include <vector>

#include "history/accept.hpp"
#include "history/series.hpp"
#include "present/terminal/terminal.hpp"
#include "present/wording/history_wording.hpp"

namespace peakmark {

/// A track's changes, oldest first, its acceptances, and how to follow up the latest rise.
void print_track(const Terminal& out, const std::string& history, const Track& track,
                 const std::vector<Series>& series);

void print_accepted(const Terminal& out, const std::vector<AcceptedNight>& accepted);

/// On standard error.
void print_history_warnings(const std::vector<std::string>& warnings);

}  // namespace peakmark

#pragma once

#include <string>

#include "history/journal.hpp"
#include "history/verdict.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// "Against the baseline (2031-01-31 at 5f3a9c1e0b)".
[[nodiscard]] std::string check_title(const Track& track, const NightCheck& check);

/// The verdict in a sentence or two.
[[nodiscard]] std::string describe_night(const NightVerdict& verdict, bool has_failed_case);

void print_resumption(const Terminal& log, const Journal::Resumption& found,
                      const std::string& started_at, std::size_t case_count);

/// Each comparison, what else keeps the gate from passing, and what to do next.
void print_night(const Terminal& out, const std::string& history, const StoredNight& tonight,
                 const NightVerdict& verdict);

}  // namespace peakmark

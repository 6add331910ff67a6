#pragma once

#include <cstddef>
#include <optional>

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// The answer first, then the `top` lines that held most (0 for all), then the rest of the story.
/// Without `top`, it fits one screen.
void print_profile_summary(const Terminal& out, const CaseResult& result,
                           std::optional<std::size_t> top);

/// For each kind of memory, the `top` lines (0 for all) that held most at the phase's own peak.
/// Nothing if the case has no such phase.
void print_phase_holders(const Terminal& out, const CaseResult& result, const std::string& phase,
                         std::size_t top);

/// The few that held most of the footprint.
void print_holders(const Terminal& out, const Profile& profile);

void print_warnings(const Terminal& out, const CaseResult& result);

/// The failed allocation that matters most, if there is one, with `top` of those who held memory.
void print_failed_allocation(const Terminal& out, const CaseResult& result, std::size_t top);

}  // namespace peakmark

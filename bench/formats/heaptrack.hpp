#pragma once

#include <filesystem>
#include <string_view>

#include "model/results.hpp"

// A heaptrack trace has a record on each line, with numbers in hexadecimal. Strings, addresses and
// traces are numbered from 1, where 0 is none; blocks are numbered from 0.
//
//   v VERSION FORMAT       X COMMAND              I PAGE_SIZE PAGES      A (it was attached)
//   s [LENGTH] TEXT        t ADDRESS CALLER       a SIZE TRACE (a block)
//   i ADDRESS MODULE [FUNCTION [FILE LINE [FUNCTION FILE LINE]...]], innermost first
//   + BLOCK    - BLOCK     c MILLISECONDS         R RESIDENT_PAGES       # COMMENT

namespace peakmark {

namespace heaptrack {

inline constexpr unsigned kFormatVersion = 3;
/// Starts the last line of a whole trace.
inline constexpr std::string_view kLastComment = "# ips:";

// peakmark's own traces are summaries. Comments hold what their events do not, and block 0 is
// only ever freed, which keeps the next release from counting as temporary.
/// Then the kind of memory.
inline constexpr std::string_view kSummaryComment = "# peakmark summary of ";
/// Then TRACE HIGHEST_BYTES ALLOCATIONS ALLOCATED_BYTES [TEMPORARY_ALLOCATIONS].
inline constexpr std::string_view kSiteComment = "# peakmark site ";
/// Starts a remark at the end of the command, which heaptrack shows.
inline constexpr std::string_view kSummaryRemark = " [a summary by peakmark";

}  // namespace heaptrack

/// Reads a trace once, in memory that grows with its distinct stacks and sizes, not its events.
/// Throws InputError for a damaged, truncated, foreign or newer one.
[[nodiscard]] Results read_heaptrack(const std::filesystem::path& path);

}  // namespace peakmark

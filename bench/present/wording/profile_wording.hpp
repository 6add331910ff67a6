#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/results.hpp"
#include "present/wording/site_wording.hpp"

// A profile as people read it, for the terminal and the page alike.

namespace peakmark {

/// "peaked at a footprint of 64.5 MiB, with 64.0 MiB of heap and 66.1 MiB of RSS".
[[nodiscard]] std::string describe_peaks(const Metrics& metrics);

/// What follows the case's name in the first sentence: its peaks, or how it failed.
[[nodiscard]] std::string describe_run(const CaseResult& result, const Metrics& metrics);

/// Its time, allocations and leaks.
[[nodiscard]] std::string describe_totals(const Metrics& metrics, const Outcome& outcome);

/// The lines that held each kind of memory at its peak, labelled with the kind. Largest first.
[[nodiscard]] std::vector<BlamedLine> peak_lines(const Profile& profile);

/// The `top` largest, or all for 0, and then the rest of the peak as one.
[[nodiscard]] std::vector<BlamedLine> phase_lines(const StackTable& stacks, const PhasePeak& peak,
                                                  std::size_t top);

/// The latest first, though a refusal by the limit goes before any other failure.
[[nodiscard]] std::vector<const FailedAllocation*> failures_of(const Profile& profile);
/// The first of those. Null if none failed.
[[nodiscard]] const FailedAllocation* main_failure(const Profile& profile);

/// The line that made the request, then those that held memory at the time.
[[nodiscard]] std::vector<BlamedLine> failure_lines(const StackTable& stacks,
                                                    const FailedAllocation& failure,
                                                    std::size_t most_holders);

/// Whether it ran to its end, and so did without the requests that failed.
[[nodiscard]] bool has_survived(const Outcome& outcome);

/// "It needs at least 512.0 MiB.", or that it carried on.
[[nodiscard]] std::string describe_failure(const FailedAllocation& failure, const Outcome& outcome);

using RssPart = std::pair<std::int64_t, std::string_view>;

/// Those that are not zero: largest first, and then the remainder, which may be negative.
[[nodiscard]] std::vector<RssPart> rss_parts(const RssBreakdown& rss);

/// "Sampled RSS of pid 41, at 80% of the peak,".
[[nodiscard]] std::string describe_rss_sample(const Profile& profile, const RssBreakdown& rss,
                                              const Metrics& metrics);

/// Empty if there is too little to mention.
[[nodiscard]] std::string describe_untouched_heap(const RssBreakdown& rss);

/// Those of the process that held most on them, largest first.
[[nodiscard]] std::vector<std::string> describe_devices(const Profile& profile);

/// Its command line, or else how many it stands for.
[[nodiscard]] std::string command_of(const Process& process);
/// "3 processes together held 96.0 MiB of heap (sampled)."
[[nodiscard]] std::string describe_processes(const Profile& profile, const Metrics& metrics);

}  // namespace peakmark

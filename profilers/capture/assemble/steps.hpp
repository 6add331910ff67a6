// The steps from the traces of processes to a Measurement.
#pragma once

#include <algorithm>

#include "capture/assemble/assemble.hpp"
#include "capture/assemble/traces.hpp"

namespace peakmark {

/// A negative value is one that could not be read.
inline std::optional<double> value_if(bool is_known, std::int64_t value) {
  return is_known && value >= 0 ? std::optional<double>(value) : std::nullopt;
}

/// Sets each `unmeasured_reason`, and warns of it.
void find_blind_spots(std::vector<ProcessTrace>& traces, std::vector<std::string>& warnings);
void warn_of_unknown_python(const std::vector<Image>& images, std::vector<std::string>& warnings);
/// Says what is missing from records that ran out of space.
void warn_of_truncation(const std::vector<Image>& images, std::vector<std::string>& warnings);

/// Device memory needs a record but not the heap's hooks, so it is known or unknown apart from the
/// heap.
[[nodiscard]] bool is_device_measured(const ProcessTrace& trace);
/// Whether it has no sound record, and no GPU runtime either.
[[nodiscard]] bool is_device_bystander(const ProcessTrace& trace);
/// Lists the devices of a process, and warns of what they leave out.
void add_devices(const ProcessTrace& trace, Process& process, std::vector<std::string>& warnings);

/// Sets each `peak_rss_bytes`, and gives the largest mark, which may be that of no known process.
std::optional<std::int64_t> work_out_peak_rss(std::vector<ProcessTrace>& traces,
                                              const std::vector<spawn::Report>& ended);

/// What a whole image and a phase of it both have: a peak for each kind of memory, and counts.
[[nodiscard]] Metrics counted_metrics(const ProcessTrace& trace, const Image& image,
                                      const PerMemory<std::int64_t>& peak_bytes,
                                      const record::Counters& counters);

/// Adds a process's phases and their spans. A phase that it died in ends at its death.
/// `start_ns` is when the command started.
void add_phases(const ProcessTrace& trace, std::int64_t start_ns, Measurement& measurement);
/// For each of the phases, the heap's and any other that is above 0, if it was measured.
[[nodiscard]] std::vector<PhasePeak> phase_peaks_of(const std::vector<ProcessTrace>& traces,
                                                    const std::vector<Phase>& phases,
                                                    const std::vector<StackId>& stack_of_node);

/// The sites of all a process's images, one for each stack and kind of memory. Bytes at the peak
/// are those of the image that had it, and add up to it.
[[nodiscard]] std::vector<Site> sites_of(const ProcessTrace& trace,
                                         const std::vector<StackId>& stack_of_node,
                                         const std::optional<ExplainedRss>& explained);
/// The snapshot's rows, with what came after it, so that they add up to the footprint's peak.
[[nodiscard]] std::vector<FootprintHolder> holders_of(const std::vector<ProcessTrace>& traces,
                                                      const Samples& samples,
                                                      const StackTable& stacks,
                                                      const std::vector<StackId>& stack_of_node);
/// Gives the moments' sites their stacks. `processes` has one for each of the traces.
[[nodiscard]] Timelapse timelapse_of(const std::vector<ProcessTrace>& traces, const MomentLog& log,
                                     std::int64_t start_ns, const std::vector<Process>& processes,
                                     const std::vector<StackId>& stack_of_node);
/// The first timed loop that any process ran.
[[nodiscard]] LoopRun loop_of(const std::vector<ProcessTrace>& traces, const StackTable& stacks,
                              const std::vector<StackId>& stack_of_node);
[[nodiscard]] std::vector<FailedAllocation> failures_of(const ProcessTrace& trace,
                                                        const std::vector<StackId>& stack_of_node);

}  // namespace peakmark

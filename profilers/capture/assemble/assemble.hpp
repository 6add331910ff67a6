#pragma once

#include <set>
#include <vector>

#include "capture/records/recorded.hpp"
#include "capture/watch/samples.hpp"
#include "profile/capture_options.hpp"
#include "profile/measurement.hpp"
#include "spawn/protocol.hpp"

namespace peakmark {

/// Everything that was seen of a run.
struct Evidence {
  const CaptureOptions& options;
  const spawn::Report& start;
  const std::vector<spawn::Report>& ended;
  const Recorded& records;
  const Samples& samples;
  const std::set<int>& passed_on;  ///< The signals that the user sent.
  std::int64_t ending_ns;          ///< When peakmark itself began to end the tree, if ever.
};

/// From what waitpid gives.
[[nodiscard]] Outcome outcome_of(int status);

/// The metrics that need no probe, but for the wall time.
void add_kernel_metrics(const Evidence& evidence, Measurement& measurement);

/// The heap, the processes and their sites. It also takes the probe's share off the kernel's
/// metrics. `calls` are the records', moved out so that they are freed once they have been named.
void add_probe_metrics(const Evidence& evidence, CallTree calls, Measurement& measurement);

/// Sets `killed_by` for each child that a signal ended. That is routine, and left out, for SIGPIPE
/// and for a request to end that came from the job itself or from its user.
void note_killed_children(const Evidence& evidence, Profile& profile);

/// The process that died of SIGKILL when the kernel counted a kill for lack of memory, if one did.
/// Call it after `note_killed_children`.
[[nodiscard]] std::optional<OutOfMemory> find_oom_victim(const Evidence& evidence,
                                                         const Profile& profile);

}  // namespace peakmark

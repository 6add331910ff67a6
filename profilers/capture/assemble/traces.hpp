#pragma once

#include <algorithm>

#include "capture/records/image.hpp"
#include "capture/watch/samples.hpp"

namespace peakmark {

/// All that is known of one process, from its start to its end.
struct ProcessTrace {
  int pid = 0;
  int parent_pid = 0;
  std::int64_t start_ns = 0;
  std::vector<const Image*> images;  ///< In order.
  /// The program that it became last, if that left no record. Empty when the name is unknown.
  std::optional<std::string> unrecorded_program;
  std::int64_t launch_ns = 0;  ///< Of that program.
  const SampledProcess* sampled = nullptr;
  std::vector<std::string> command;  ///< That of its last program.
  std::string unmeasured_reason;     ///< Why the heap is unknown; empty if it was measured.
  /// If that is the reason, its sites are sound, and the allocator's mappings are among them.
  bool has_hidden_allocator = false;
  std::optional<std::int64_t> peak_rss_bytes;  ///< Without the probe's share.

  /// For messages.
  [[nodiscard]] std::string name() const {
    return command.empty() || command[0].empty() ? "a process" : command[0];
  }

  /// Whether any of its images has it.
  [[nodiscard]] bool has(record::Flag flag) const {
    return std::ranges::any_of(images, [flag](const Image* image) { return image->has(flag); });
  }

  /// Whether a sample has the command line and the path of the unrecorded program.
  [[nodiscard]] bool was_identified() const {
    return sampled != nullptr && sampled->identified_ns > launch_ns;
  }

  /// Whether the probe saw its last moment.
  [[nodiscard]] bool was_seen_to_exit() const {
    return !unrecorded_program && !images.empty() && images.back()->has(record::kExited);
  }
};

/// Joins records, launches and samples into processes, in the order in which they started.
/// Process ids may have been reused.
[[nodiscard]] std::vector<ProcessTrace> join_traces(
    const WithText<record::Launch>& command, const std::vector<Image>& images,
    const std::vector<record::UnrecordedFork>& forks, const std::vector<SampledProcess>& samples);

}  // namespace peakmark

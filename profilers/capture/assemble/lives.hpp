#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/records/image.hpp"
#include "capture/watch/sampler.hpp"

namespace peakmark {

/// All that is known of one process, from its start to its end.
struct Life {
  int pid = 0;
  int parent_pid = 0;
  std::int64_t start_ns = 0;
  std::vector<const Image*> images;  ///< In order.
  /// The program that it became last, if that left no record. Empty when the name is unknown.
  std::optional<std::string> unrecorded_program;
  std::int64_t launch_ns = 0;  ///< Of that program.
  const SampledProcess* sampled = nullptr;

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
[[nodiscard]] std::vector<Life> join_lives(const Image::Launch& command,
                                           const std::vector<Image>& images,
                                           const std::vector<record::Absentee>& absentees,
                                           const std::vector<SampledProcess>& sampled);

}  // namespace peakmark

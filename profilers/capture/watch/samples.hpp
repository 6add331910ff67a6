#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/watch/moment_log.hpp"
#include "capture/watch/oom_watch.hpp"
#include "capture/watch/snapshot.hpp"
#include "capture/watch/timeline.hpp"

namespace peakmark {

/// The most that the samples showed of one process, without the probe's share.
struct SampledProcess {
  int pid = 0;  ///< As its record has it: in its own PID namespace.
  int parent_pid = 0;
  std::int64_t first_seen_ns = 0;
  std::int64_t last_seen_ns = 0;
  std::int64_t last_held_bytes = 0;
  std::optional<std::int64_t> peak_rss_bytes;
  std::optional<std::int64_t> peak_anon_bytes;
  std::optional<std::int64_t> peak_file_bytes;
  std::string short_name;          ///< Empty for a tiny one.
  std::uint32_t gpu_runtimes = 0;  ///< Those that were seen among its mappings.
  std::int64_t file_bytes_at_last_look = 0;
  // Only for one that was seen without a record.
  std::int64_t identified_ns = 0;
  std::vector<std::string> command;
  std::string program;
};

struct ExplainedRss {
  RssBreakdown breakdown;
  std::int64_t image_start_ns = 0;
  std::map<std::uint32_t, std::int64_t> resident_by_site;  ///< By the image's own numbers.

  [[nodiscard]] std::int64_t program_bytes() const {
    return breakdown.rss_bytes - breakdown.probe_bytes;
  }
};

/// What was seen of a job from outside.
struct Samples {
  std::vector<SampledProcess> processes;
  Timeline timeline;
  MomentLog moments;
  std::int64_t footprint_bytes = 0;  ///< At the latest sample.
  std::int64_t peak_footprint_bytes = 0;
  /// The same, without what the kernel's mark added at the end. The records' PeakMarks have it.
  std::int64_t marked_footprint_bytes = 0;
  std::optional<std::int64_t> peak_tree_pss_bytes;
  std::int64_t peak_tree_heap_bytes = 0;
  Snapshot snapshot;  ///< The one that was nearest to the peak.
  std::optional<ExplainedRss> explained_rss;
  std::vector<OomKill> oom_kills;
  bool is_over_limit = false;
};

}  // namespace peakmark

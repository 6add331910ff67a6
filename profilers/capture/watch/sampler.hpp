#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/proc_files.hpp"
#include "capture/records/record_folder.hpp"
#include "capture/watch/peak_pacer.hpp"
#include "capture/watch/rss_breakdown.hpp"
#include "capture/watch/timeline.hpp"
#include "profile/capture_options.hpp"

namespace peakmark {

/// The most that the samples showed of one process, without the probe's share.
struct SampledProcess {
  int pid = 0;  ///< As its record has it: in its own PID namespace.
  int parent_pid = 0;
  std::int64_t first_seen_ns = 0;
  std::optional<std::int64_t> peak_rss_bytes;
  std::optional<std::int64_t> peak_anon_bytes;
  std::optional<std::int64_t> peak_file_bytes;
  std::uint32_t gpu_runtimes = 0;  ///< Those that were seen among its mappings.
  std::int64_t file_bytes_at_last_look = 0;
  // Only for one that was seen without a record.
  std::int64_t identified_ns = 0;
  std::vector<std::string> command;
  std::string program;
};

struct Samples {
  std::vector<SampledProcess> processes;
  Timeline timeline;
  std::optional<std::int64_t> peak_tree_pss_bytes;
  std::int64_t peak_tree_heap_bytes = 0;
  std::optional<ExplainedRss> explained_rss;
  bool is_over_rss_limit = false;
};

/// Looks at a running tree from outside: at /proc, and at the headers of the records.
class Sampler {
 public:
  Sampler(const CaptureOptions& options, RecordFolder& records)
      : options_(options), records_(records) {}

  /// `seconds` are since the command started.
  void sample(const std::map<int, Lineage>& members, double seconds);
  /// The costly looks. Each is taken only near a new peak, and only now and then.
  void look_closer(double seconds);

  Samples samples;

 private:
  /// Without the probe's share.
  struct Running {
    int pid = 0;
    const LiveRecord* live = nullptr;  ///< Valid until the next sample.
    std::int64_t anon_bytes = 0;
    std::int64_t file_bytes = 0;

    [[nodiscard]] std::int64_t rss_bytes() const { return anon_bytes + file_bytes; }
  };

  void sample_process(int pid, const Lineage& lineage, TimelinePoint& point);
  std::int64_t read_pss(const Running& process);
  void measure_pss();
  void follow_pss();
  void follow_breakdown(double seconds);

  const CaptureOptions& options_;
  RecordFolder& records_;
  std::map<int, std::size_t> seen_;  ///< The living, as indexes into `samples.processes`.
  std::vector<Running> running_;
  /// The only process there was at the last reading of PSS, and what sharing took off its RSS.
  Running alone_;
  std::int64_t alone_shared_bytes_ = 0;
  std::int64_t shared_huge_bytes_ = 0;  ///< The most that any process had at that reading.
  PeakPacer pss_pacer_;
  Pacer limit_pacer_{3};
  PeakPacer breakdown_pacer_;
};

}  // namespace peakmark
